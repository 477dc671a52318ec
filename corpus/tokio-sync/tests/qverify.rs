use std::sync::Arc;

use qverify::object::kinds::{Broadcast, Lock, Notify, Received, Semaphore, Watch};
use qverify::object::{Object, Value};
use tokio::sync::broadcast::error::{RecvError, TryRecvError};
use tokio::sync::{self, broadcast, watch};

fn semaphore() -> impl Into<Object> {
    Semaphore::new(1, |permits| Arc::new(sync::Semaphore::new(permits as usize)))
        .up_to(2)
        .acquire_async(async |semaphore, amount, hold| {
            if let Ok(_permits) = semaphore.acquire_many(amount).await {
                hold.with(&());
            }
        })
        .try_acquire(|semaphore, amount, hold| {
            if let Ok(_permits) = semaphore.try_acquire_many(amount) {
                hold.with(&());
            }
        })
        .add_permits(|semaphore, amount| semaphore.add_permits(amount as usize))
        .available(|semaphore| semaphore.available_permits())
        .close(|semaphore| semaphore.close())
}

fn broadcast() -> impl Into<Object> {
    Broadcast::new(2, broadcast::channel::<Value>)
        .clone_sender(broadcast::Sender::clone)
        .clone_receiver(broadcast::Receiver::resubscribe)
        .send(|sender, value| sender.send(value).is_ok())
        .try_recv(|receiver| match receiver.try_recv() {
            Ok(value) => Received::Value(value),
            Err(TryRecvError::Lagged(missed)) => Received::Lagged(missed),
            Err(TryRecvError::Empty) => Received::Empty,
            Err(TryRecvError::Closed) => Received::Closed,
        })
        .recv_async(async |receiver| match receiver.recv().await {
            Ok(value) => Received::Value(value),
            Err(RecvError::Lagged(missed)) => Received::Lagged(missed),
            Err(RecvError::Closed) => Received::Closed,
        })
        .resubscribe(|receiver| receiver.resubscribe())
}

fn watch() -> impl Into<Object> {
    Watch::new(watch::channel::<Value>)
        .clone_sender(watch::Sender::clone)
        .clone_receiver(watch::Receiver::clone)
        .send(|sender, value| sender.send(value).is_ok())
        .replace(|sender, value| sender.send_replace(value))
        .closed(async |sender| sender.closed().await)
        .borrow(|receiver, hold| hold.with(&receiver.borrow()))
        .update(|receiver| receiver.borrow_and_update().clone())
        .has_changed(|receiver| receiver.has_changed().ok())
        .changed(async |receiver| receiver.changed().await.is_ok())
}

fn notify() -> impl Into<Object> {
    Notify::new(Arc::<sync::Notify>::default)
        .notify_one(|notify| notify.notify_one())
        .notify_all(|notify| notify.notify_waiters())
        .wait_async(async |notify| notify.notified().await)
}

fn rw_lock() -> impl Into<Object> {
    Lock::new(Arc::<sync::RwLock<u64>>::default)
        .lock_async(async |lock, access| access.write(&mut *lock.write().await))
        .try_lock(|lock, access| _ = lock.try_write().map(|mut guard| access.write(&mut guard)))
        .read_async(async |lock, access| access.read(&*lock.read().await))
        .try_read(|lock, access| _ = lock.try_read().map(|guard| access.read(&guard)))
}

qverify::main!(objects: semaphore, broadcast, watch, notify, rw_lock);
