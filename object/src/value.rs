use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

/// A numbered value to store in the object under test.
///
/// It owns heap memory, which it reads whenever it is cloned, compared or reported. So a value that
/// is published too early, freed too soon, dropped twice or never dropped is a memory fault that
/// the explorer sees. For an object that takes only integers, use [`get`](Self::get).
pub struct Value {
    number: u32,
    /// The number again. A model's values have none, since searches copy them all the time.
    heap: Option<Box<u32>>,
}

impl Value {
    /// What [`get`](Self::get) gives for a value whose memory was freed or overwritten.
    pub const DAMAGED: u32 = u32::MAX;

    /// The value with this number.
    pub fn new(number: u32) -> Self {
        Self { number, heap: Some(Box::new(number)) }
    }

    pub(crate) fn for_model(number: u32) -> Self {
        Self { number, heap: None }
    }

    /// Its number.
    pub fn get(&self) -> u32 {
        let is_whole = self.heap.as_deref().is_none_or(|copy| *copy == self.number);
        if is_whole { self.number } else { Self::DAMAGED }
    }
}

impl Default for Value {
    /// Number 0, which no [`Fresh`](crate::Fresh) value has.
    fn default() -> Self {
        Self::new(0)
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::new(number)
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        if self.heap.is_some() { Self::new(self.get()) } else { Self::for_model(self.number) }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Eq for Value {}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        self.get().cmp(&other.get())
    }
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.get().hash(hasher);
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get() {
            Self::DAMAGED => f.write_str("<damaged>"),
            number => number.fmt(f),
        }
    }
}
