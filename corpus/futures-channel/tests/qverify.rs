use std::future::poll_fn;

use futures_channel::oneshot;
use qverify::object::kinds::{Oneshot, TryRecv};
use qverify::object::{Object, Value};

fn oneshot() -> impl Into<Object> {
    Oneshot::new(oneshot::channel::<Value>)
        .send(|sender, value| sender.send(value).is_ok())
        .is_closed(|sender| sender.is_canceled())
        .closed(async |sender| poll_fn(|context| sender.poll_canceled(context)).await)
        .try_recv(|receiver| match receiver.try_recv() {
            Ok(value) => value.map_or(TryRecv::Empty, TryRecv::Value),
            Err(oneshot::Canceled) => TryRecv::Closed,
        })
        .recv_async(async |receiver| receiver.await.ok())
}

qverify::main!(objects: oneshot);
