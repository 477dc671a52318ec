use crossfire::{mpmc, mpsc, spsc};
use oracle::{Adapter, Capabilities, Contract, Item, Pop, Push};

/// The adapter of a channel. `$full` and `$empty` are what its try calls return when they would have
/// to wait, `$sent` and `$received` when they succeed, and anything else means that it is closed.
macro_rules! channel {
    // The errors are named as those of `std::sync::mpsc`.
    (
        $(#[$doc:meta])* $name:ident: $sender:ty, $receiver:ty = $create:expr;
        in $($errors:ident)::+;
        |$can:ident| $declare:expr
    ) => {
        channel! {
            $(#[$doc])* $name: $sender, $receiver = $create;
            Ok(()), Err($($errors)::+::TrySendError::Full(_)),
            Ok(item) => item, Err($($errors)::+::TryRecvError::Empty),
            |$can| $declare
        }
    };
    (
        $(#[$doc:meta])* $name:ident: $sender:ty, $receiver:ty = $create:expr;
        $sent:pat, $full:pat, $received:pat => $item:ident, $empty:pat,
        |$can:ident| $declare:expr
    ) => {
        $(#[$doc])*
        pub(super) struct $name;

        impl<T: Item> Adapter<T> for $name {
            type Producer = $sender;
            type Consumer = $receiver;

            const CONTRACT: Contract = Contract::STRICT.closes_on_drop();

            fn create(capacity: usize) -> ($sender, $receiver) {
                $create(capacity)
            }

            #[inline]
            fn try_push(sender: &mut $sender, item: T) -> Push<T> {
                match sender.try_send(item) {
                    $sent => Push::Done,
                    $full => Push::Full,
                    _ => Push::Closed,
                }
            }

            #[inline]
            fn try_pop(receiver: &mut $receiver) -> Pop<T> {
                match receiver.try_recv() {
                    $received => Pop::Item($item),
                    $empty => Pop::Empty,
                    _ => Pop::Closed,
                }
            }

            #[inline]
            fn capabilities($can: &mut Capabilities<$sender, $receiver, T>) {
                $declare;
            }
        }
    };
}

channel! {
    /// The standard library's `sync_channel`.
    StdChannel: std::sync::mpsc::SyncSender<T>, std::sync::mpsc::Receiver<T> = std::sync::mpsc::sync_channel;
    in std::sync::mpsc;
    |can| can
        .clone_producer(Clone::clone)
        .push(|sender, item| Push::or_closed(sender.send(item)))
        .pop(|receiver| Pop::or_closed(receiver.recv().ok()))
}

channel! {
    /// flume's bounded channel.
    Flume: flume::Sender<T>, flume::Receiver<T> = flume::bounded;
    in flume;
    |can| can
        .clone_producer(Clone::clone)
        .clone_consumer(Clone::clone)
        .push(|sender, item| Push::or_closed(sender.send(item)))
        .pop(|receiver| Pop::or_closed(receiver.recv().ok()))
        .push_async(|sender, item| Push::or_closed_later(sender.send_async(item)))
        .pop_async(|receiver| Pop::or_closed_later(receiver.recv_async()))
}

channel! {
    /// kanal's bounded channel.
    Kanal: kanal::Sender<T>, kanal::Receiver<T> = kanal::bounded;
    Ok(true), Ok(false), Ok(Some(item)) => item, Ok(None),
    |can| can
        .clone_producer(Clone::clone)
        .clone_consumer(Clone::clone)
        .push(|sender, item| Push::or_closed(sender.send(item)))
        .pop(|receiver| Pop::or_closed(receiver.recv().ok()))
        .push_async(|sender, item| Push::or_closed_later(sender.as_async().send(item)))
        .pop_async(|receiver| Pop::or_closed_later(receiver.as_async().recv()))
}

channel! {
    /// thingbuf's channel. Its sends that wait are left out: in 0.1.6 a receive can write to the stack
    /// of one that has returned, which could corrupt the whole comparison.
    Thingbuf: thingbuf::mpsc::Sender<T>, thingbuf::mpsc::Receiver<T> = thingbuf::mpsc::channel;
    in thingbuf::mpsc::errors;
    |can| can.clone_producer(Clone::clone)
}

channel! {
    /// tokio's bounded channel.
    Tokio: tokio::sync::mpsc::Sender<T>, tokio::sync::mpsc::Receiver<T> = tokio::sync::mpsc::channel;
    in tokio::sync::mpsc::error;
    |can| can
        .clone_producer(Clone::clone)
        .push(|sender, item| Push::or_closed(sender.blocking_send(item)))
        .pop(|receiver| Pop::or_closed(receiver.blocking_recv()))
        .push_async(|sender, item| Push::or_closed_later(sender.send(item)))
        .pop_async(|receiver| Box::pin(async { Pop::or_closed(receiver.recv().await) }))
}

/// One of crossfire's forms, whose blocking and async handles differ.
macro_rules! crossfire {
    ($form:ident: $blocking:ident($tx:ident, $rx:ident), $async:ident($async_tx:ident, $async_rx:ident) $(, $clone:ident)*) => {
        channel! {
            $blocking: crossfire::$tx<$form::Array<T>>, crossfire::$rx<$form::Array<T>> = $form::bounded_blocking;
            in crossfire;
            |can| can
                $(.$clone(Clone::clone))*
                .push(|sender, item| Push::or_closed(sender.send(item)))
                .pop(|receiver| Pop::or_closed(receiver.recv().ok()))
        }

        channel! {
            $async: crossfire::$async_tx<$form::Array<T>>, crossfire::$async_rx<$form::Array<T>> = $form::bounded_async;
            in crossfire;
            |can| can
                $(.$clone(Clone::clone))*
                .push_async(|sender, item| Push::or_closed_later(sender.send(item)))
                .pop_async(|receiver| Pop::or_closed_later(receiver.recv()))
        }
    };
}

crossfire!(mpmc: Crossfire(MTx, MRx), CrossfireAsync(MAsyncTx, MAsyncRx), clone_producer, clone_consumer);
crossfire!(mpsc: CrossfireMpsc(MTx, Rx), CrossfireMpscAsync(MAsyncTx, AsyncRx), clone_producer);
crossfire!(spsc: CrossfireSpsc(Tx, Rx), CrossfireSpscAsync(AsyncTx, AsyncRx));
