use left_right::{Absorb, ReadHandle};
use qverify::object::kinds::Register;
use qverify::object::{Object, Value};

#[derive(Clone)]
struct Latest(Value);

impl Absorb<Value> for Latest {
    fn absorb_first(&mut self, value: &mut Value, _: &Self) {
        self.0 = value.clone();
    }

    fn sync_with(&mut self, first: &Self) {
        self.0 = first.0.clone();
    }
}

fn register() -> impl Into<Object> {
    Register::split(|first| left_right::new_from_empty(Latest(first)))
        .clone_reader(ReadHandle::clone)
        .closes_with_writer()
        .store(|writer, value| _ = writer.append(value).publish())
        .borrow(|reader, hold| _ = reader.enter().inspect(|latest| hold.with(&latest.0)))
}

qverify::main!(objects: register);
