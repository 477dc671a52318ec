use std::fmt;
use std::str::FromStr;

/// A kind of object whose rules are built in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// First in, first out. At first empty.
    Queue,
    /// Last in, first out. At first empty.
    Stack,
    /// The largest number comes out first. At first empty.
    PriorityQueue,
    /// At first empty.
    Set,
    /// One value, which is read, written, and compared and set. At first nil.
    Register,
    /// A string for each key, which is read, replaced and appended to. At first each is empty.
    KeyValue,
}

impl Object {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Queue, Self::Stack, Self::PriorityQueue, Self::Set, Self::Register, Self::KeyValue];

    /// Its name in options and files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue",
            Self::Stack => "stack",
            Self::PriorityQueue => "priority-queue",
            Self::Set => "set",
            Self::Register => "register",
            Self::KeyValue => "key-value",
        }
    }
}

/// In a sentence: `a stack`.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PriorityQueue => f.write_str("a priority queue"),
            Self::KeyValue => f.write_str("a key-value store"),
            _ => write!(f, "a {}", self.name()),
        }
    }
}

/// Letter case, and the separator between words, make no difference.
impl FromStr for Object {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let letters = |name: &str| name.replace(['-', '_', ' '], "").to_ascii_lowercase();
        let known = Self::ALL.into_iter().find(|object| letters(object.name()) == letters(name));
        known.ok_or_else(|| {
            format!("the object must be one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}
