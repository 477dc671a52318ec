mod any_size;

use any_size::Mpmc;

qverify::main!(Mpmc<2>, Mpmc<16>);
