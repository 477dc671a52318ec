mod any_size;

use any_size::Mpmc;

// Nothing in the documentation of 0.7.5 rules out a capacity of 3.
qverify::main!(Mpmc<3>, Mpmc<4>);
