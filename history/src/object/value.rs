use std::num::NonZeroU32;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A value in one [`ObjectHistory`](super::ObjectHistory), which makes it and can spell it.
// Two halves, of which one is never zero, keep a call within 32 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(NonZeroU32, u32);

/// Numbers of a smaller size are held in the value itself, as their distance from [`ZERO`].
const DIRECT: i128 = 1 << 61;
const ZERO: u64 = 1 << 62;
/// Any other value is this plus its index among the names.
const FIRST_NAMED: u64 = 1 << 63;

impl Value {
    /// What a register holds at first.
    pub const NIL: Self = Self(NonZeroU32::MIN, 0);
    /// Stands for every value that no call reads.
    pub(super) const UNREAD: Self = Self(NonZeroU32::MIN, 1);

    fn of(bits: u64) -> Self {
        Self(NonZeroU32::new((bits >> 32) as u32).expect("the bits are near ZERO"), bits as u32)
    }

    fn bits(self) -> u64 {
        u64::from(self.0.get()) << 32 | u64::from(self.1)
    }
}

/// A value that is more than a small number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    Number(i128),
    Text(Box<str>),
    List(Box<[Value]>),
    /// Anything else, as its file spells it.
    Other(Box<str>),
}

/// The values of one history.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(IndexSet<Name, FxBuildHasher>);

impl Values {
    pub(crate) fn intern(&mut self, name: Name) -> Value {
        match name {
            Name::Number(number) if (-DIRECT..DIRECT).contains(&number) => {
                Value::of(ZERO.wrapping_add_signed(number as i64))
            }
            name => Value::of(FIRST_NAMED + self.0.insert_full(name).0 as u64),
        }
    }

    fn name(&self, value: Value) -> Option<&Name> {
        self.0.get_index(value.bits().checked_sub(FIRST_NAMED)? as usize)
    }

    pub(crate) fn number(&self, value: Value) -> Option<i128> {
        match self.name(value) {
            Some(Name::Number(number)) => Some(*number),
            Some(_) => None,
            None => Some(i128::from(value.bits()) - i128::from(ZERO)).filter(|&n| n >= -DIRECT),
        }
    }

    /// The string that a value is. Nil is the empty one.
    pub(crate) fn text(&self, value: Value) -> Option<&str> {
        match self.name(value) {
            Some(Name::Text(text)) => Some(text),
            _ => (value == Value::NIL).then_some(""),
        }
    }

    /// The items of a list, and none for any other value.
    pub(crate) fn list(&self, value: Value) -> &[Value] {
        if let Some(Name::List(items)) = self.name(value) { items } else { &[] }
    }

    /// What a compare-and-set expects, and what it sets.
    pub(crate) fn pair(&self, value: Value) -> (Value, Value) {
        let [expected, new] = *self.list(value) else { panic!("a compare-and-set needs a pair") };
        (expected, new)
    }

    pub(crate) fn spell(&self, value: Value) -> String {
        match (self.name(value), self.number(value)) {
            (_, Some(number)) => number.to_string(),
            (Some(Name::Text(text)), _) => format!("{text:?}"),
            (Some(Name::Other(spelling)), _) => spelling.to_string(),
            (Some(Name::List(items)), _) => {
                let items: Vec<String> = items.iter().map(|&item| self.spell(item)).collect();
                format!("[{}]", items.join(" "))
            }
            _ => "nil".to_owned(),
        }
    }
}
