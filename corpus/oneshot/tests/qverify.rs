use oneshot::TryRecvError;
use qverify::object::kinds::{Oneshot, TryRecv};
use qverify::object::{Object, Value};

fn channel() -> impl Into<Object> {
    Oneshot::new(oneshot::channel::<Value>)
        .send(|sender, value| sender.send(value).is_ok())
        .is_closed(|sender| sender.is_closed())
        .try_recv(|receiver| match receiver.try_recv() {
            Ok(value) => TryRecv::Value(value),
            Err(TryRecvError::Empty) => TryRecv::Empty,
            Err(TryRecvError::Disconnected) => TryRecv::Closed,
        })
        .recv(|receiver| receiver.recv().ok())
        .into_future(async |receiver| receiver.await.ok())
}

qverify::main!(objects: channel);
