//! The names of calls. Every format takes them all.

use crate::object::Object;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Push,
    Pop,
    Peek,
    /// Pops until the object is empty.
    Drain,
    Insert,
    Remove,
    Contains,
    /// Reads a whole set.
    Members,
    Read,
    Write,
    Cas,
    Append,
}

impl Verb {
    /// An object's calls, each with its names, the usual one first.
    fn of(object: Object) -> &'static [(Self, &'static [&'static str])] {
        match object {
            Object::Queue => &[
                (Self::Push, &["enqueue", "enq", "push"]),
                (Self::Pop, &["dequeue", "deq", "pop"]),
                (Self::Peek, &["peek"]),
                (Self::Drain, &["drain"]),
            ],
            Object::Stack => {
                &[(Self::Push, &["push"]), (Self::Pop, &["pop"]), (Self::Peek, &["peek"])]
            }
            Object::PriorityQueue => &[
                (Self::Push, &["insert", "push", "enqueue", "add"]),
                (Self::Pop, &["poll", "pop", "dequeue"]),
                (Self::Peek, &["peek"]),
            ],
            Object::Set => &[
                (Self::Insert, &["insert", "add"]),
                (Self::Remove, &["remove", "delete"]),
                (Self::Contains, &["contains"]),
                (Self::Members, &["read"]),
            ],
            Object::Register => &[
                (Self::Read, &["read", "get"]),
                (Self::Write, &["write", "put"]),
                (Self::Cas, &["cas"]),
            ],
            Object::KeyValue => &[
                (Self::Read, &["get", "read"]),
                (Self::Write, &["put", "write"]),
                (Self::Append, &["append"]),
            ],
        }
    }

    fn find(object: Object, word: &str) -> Option<Self> {
        let is_named = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        Self::of(object).iter().find(|(_, names)| is_named(names)).map(|&(verb, _)| verb)
    }

    /// The call of `object` that `word` names, in any letter case.
    pub(super) fn named(object: Object, word: &str) -> Result<Self, String> {
        Self::find(object, word).ok_or_else(|| {
            let own: Vec<&str> = Self::of(object).iter().map(|(_, names)| names[0]).collect();
            let others = Object::ALL.into_iter().filter(|&other| Self::find(other, word).is_some());
            let others: Vec<&str> = others.map(Object::name).collect();
            let fault = format!("`{word}` is no call of {object}, which has {}", own.join(", "));
            let is_a_delete = Self::find(Object::Set, word) == Some(Self::Remove);
            match others.is_empty() {
                true => fault,
                false if object == Object::KeyValue && is_a_delete => {
                    format!("{fault}; record a delete as a put of \"\"")
                }
                false => format!("{fault}; `--object` can make it a {}", others.join(" or a ")),
            }
        })
    }
}
