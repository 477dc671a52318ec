use device::{Config, DefaultSlots, Message, Slots};
use queue::PushError;
use queue::ring::{self, Consumer, Producer};

/// The device's queue, with its capacity chosen at run time.
pub(crate) enum Ring {
    /// The very queue of the default device.
    Inline(Box<DefaultSlots>),
    /// The same ring with its slots on the heap, since an inline one is sized at compile time.
    Heap(Producer<'static, Message>, Consumer<'static, Message>),
}

impl Ring {
    pub(crate) fn new(capacity: usize) -> Self {
        if capacity == Config::CAPACITY {
            return Self::Inline(Box::default());
        }
        let (producer, consumer) = ring::bounded(capacity);
        Self::Heap(producer, consumer)
    }
}

impl Slots for Ring {
    fn push(&mut self, message: Message) -> Result<(), Message> {
        match self {
            Self::Inline(ring) => ring.push(message),
            Self::Heap(producer, _) => producer.try_push(message).map_err(PushError::into_inner),
        }
    }

    fn pop(&mut self) -> Option<Message> {
        match self {
            Self::Inline(ring) => ring.pop(),
            Self::Heap(_, consumer) => consumer.try_pop().ok(),
        }
    }

    fn depth(&self) -> usize {
        match self {
            Self::Inline(ring) => ring.len(),
            Self::Heap(_, consumer) => consumer.len(),
        }
    }
}
