use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};
use unmodified::{Fault, Mailbox};

macro_rules! adapters {
    ($($name:ident: $fault:ident),*) => {
        $(
            struct $name;

            impl<T: Item> Adapter<T> for $name {
                type Producer = Mailbox<T>;
                type Consumer = Mailbox<T>;

                const CONTRACT: Contract = Contract::STRICT.fixed_capacity(1);

                fn create(_capacity: usize) -> (Mailbox<T>, Mailbox<T>) {
                    unmodified::pair(Fault::$fault)
                }
                fn try_push(mailbox: &mut Mailbox<T>, item: T) -> Push<T> {
                    Push::or_full(mailbox.try_push(item))
                }
                fn try_pop(mailbox: &mut Mailbox<T>) -> Pop<T> {
                    Pop::or_empty(mailbox.try_pop())
                }
                fn capabilities(can: &mut Capabilities<Mailbox<T>, Mailbox<T>, T>) {
                    can.pop(|mailbox| Pop::or_empty(mailbox.pop()));
                }
            }
        )*
        qverify::main!($($name),*);
    };
}

adapters!(
    Sound: None,
    RelaxedPublish: RelaxedPublish,
    UseAfterFree: UseAfterFree,
    DoubleFree: DoubleFree,
    Leak: Leak,
    LostWakeUp: LostWakeUp,
    BarePark: BarePark,
    Livelock: Livelock,
    NullPointer: NullPointer,
    UnknownAssembly: UnknownAssembly,
    RawFutex: RawFutex
);
