//! Pairs Jepsen's events into calls. Their order in the file is their order in time.

use std::borrow::Cow;
use std::collections::BTreeMap;

use clojure_reader::edn::Edn;
use rustc_hash::FxHashMap;

use super::verb::Verb;
use super::{ReadError, ReadOptions};
use crate::object::{Action, Name, Object, ObjectHistory, Origin, Value};

/// Values nested deeper than this are compared by their spelling.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Invoke,
    Ok,
    /// The call had no effect.
    Fail,
    /// The call may take effect at any later time, or never.
    Info,
}

impl Kind {
    pub(super) fn named(word: &str) -> Result<Self, String> {
        let kinds = [
            ("invoke", Self::Invoke),
            ("ok", Self::Ok),
            ("fail", Self::Fail),
            ("info", Self::Info),
        ];
        let known = kinds.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        known
            .map(|(_, kind)| kind)
            .ok_or_else(|| format!("the type is :{word}; it must be :invoke, :ok, :fail or :info"))
    }
}

/// A call's invocation, or its completion.
pub(super) struct Event<'a> {
    pub(super) line: u32,
    pub(super) process: Edn<'a>,
    pub(super) kind: Kind,
    pub(super) function: Cow<'a, str>,
    pub(super) key: Option<Edn<'a>>,
    pub(super) value: Edn<'a>,
    pub(super) error: Option<Cow<'a, str>>,
}

/// An event with its time, which is its line unless an earlier event shares that.
type Timed<'e, 'a> = (u64, &'e Event<'a>);

pub(super) fn history(events: &[Event], options: ReadOptions) -> Result<ObjectHistory, ReadError> {
    let mut reader = Reader {
        history: ObjectHistory::new(options.object.unwrap_or(Object::Queue)),
        check_failed: options.check_failed,
        has_tuples: has_tuples(events),
        left: FxHashMap::default(),
        broken_drains: Vec::new(),
    };
    let mut open: BTreeMap<&Edn, Timed> = BTreeMap::new();
    let mut time = 0;
    for event in events {
        time = u64::from(event.line).max(time + 1);
        let refuse = |message| Err(ReadError::on_line(event.line, message));
        match (open.remove(&event.process), event.kind) {
            (None, Kind::Invoke) => drop(open.insert(&event.process, (time, event))),
            (None, _) => return refuse(format!("process {} has no call under way", event.process)),
            (Some((_, invoke)), _)
                if event.kind == Kind::Invoke || invoke.function != event.function =>
            {
                return refuse(format!(
                    "process {} is still in its :{} of line {}",
                    event.process, invoke.function, invoke.line
                ));
            }
            (Some(invoke), _) => reader.add(invoke, Some((time, event)))?,
        }
    }
    open.into_values().try_for_each(|invoke| reader.add(invoke, None))?;

    // A drain that never returned may have taken any of the values that no other call did.
    for (origin, start) in reader.broken_drains {
        for _ in 0..reader.left.get(&origin.key).copied().unwrap_or(0) {
            let added = reader.history.add(origin, Action::Pop(None), start, None);
            added.map_err(|message| ReadError::on_line(origin.line, message))?;
        }
    }
    Ok(reader.history)
}

fn pair<'e, 'a>(value: &'e Edn<'a>) -> Option<(&'e Edn<'a>, &'e Edn<'a>)> {
    match items(value)?[..] {
        [first, second] => Some((first, second)),
        _ => None,
    }
}

fn items<'e, 'a>(value: &'e Edn<'a>) -> Option<Vec<&'e Edn<'a>>> {
    match value {
        Edn::Vector(items) | Edn::List(items) => Some(items.iter().collect()),
        Edn::Set(items) => Some(items.iter().collect()),
        _ => None,
    }
}

/// Whether every value is `[KEY VALUE]`, as `jepsen.independent` writes them.
fn has_tuples(events: &[Event]) -> bool {
    events.iter().filter(|event| event.kind == Kind::Invoke).all(|event| {
        let is_cas = event.function.eq_ignore_ascii_case("cas");
        event.key.is_none()
            && pair(&event.value).is_some_and(|(_, own)| !is_cas || pair(own).is_some())
    })
}

struct Reader {
    history: ObjectHistory,
    check_failed: bool,
    has_tuples: bool,
    /// For each key, how many more values were pushed than popped.
    left: FxHashMap<Option<Value>, i64>,
    /// The drains that never returned, each with its start.
    broken_drains: Vec<(Origin, u64)>,
}

impl Reader {
    fn add(&mut self, (start, invoke): Timed, completion: Option<Timed>) -> Result<(), ReadError> {
        let verb = Verb::named(self.history.object(), &invoke.function);
        let verb = verb.map_err(|message| ReadError::on_line(invoke.line, message))?;
        let returned = completion.filter(|(_, event)| event.kind != Kind::Info);
        let line = returned.map_or(invoke.line, |(_, event)| event.line);
        let refuse = |message| ReadError::on_line(line, message);

        let (key, argument) = match pair(&invoke.value).filter(|_| self.has_tuples) {
            Some((key, own)) => (Some(key), own),
            None => (invoke.key.as_ref(), &invoke.value),
        };
        if key.is_none() && self.history.object() == Object::KeyValue {
            return Err(refuse(
                "this call has no key; give it `:key`, or the value [KEY VALUE]".to_owned(),
            ));
        }
        let actions = match returned.map(|(_, event)| event) {
            None => self.actions(verb, argument, &Edn::Nil),
            Some(event) if event.kind == Kind::Fail => self.refusal(verb, argument, invoke, event),
            Some(event) => match pair(&event.value) {
                _ if !self.has_tuples => self.actions(verb, argument, &event.value),
                Some((same, result)) if Some(same) == key => self.actions(verb, argument, result),
                _ => Err(format!(
                    "the value must be [KEY VALUE], with the key of line {}",
                    invoke.line
                )),
            },
        };
        let actions = actions.map_err(refuse)?;
        let thread = Some(self.value(&invoke.process, 0));
        let origin = Origin { line, thread, key: key.map(|key| self.value(key, 0)) };
        if verb == Verb::Drain && returned.is_none() {
            self.broken_drains.push((origin, start));
            return Ok(());
        }
        self.history.failed += usize::from(actions.is_empty());
        for action in actions {
            if let Action::Push(_) | Action::Pop(Some(_)) = action {
                *self.left.entry(origin.key).or_default() +=
                    if verb == Verb::Push { 1 } else { -1 };
            }
            self.history
                .add(origin, action, start, returned.map(|(end, _)| end))
                .map_err(refuse)?;
        }
        Ok(())
    }

    /// What a call did that was `:ok`. All but a drain are one action.
    fn actions(&mut self, verb: Verb, argument: &Edn, result: &Edn) -> Result<Vec<Action>, String> {
        Ok(vec![match verb {
            Verb::Push => Action::Push(self.value(argument, 0)),
            Verb::Pop => Action::Pop(Some(self.value(result, 0)).filter(|&got| got != Value::NIL)),
            Verb::Peek => {
                Action::Peek(Some(self.value(result, 0)).filter(|&got| got != Value::NIL))
            }
            Verb::Drain => {
                let popped = self.all(result)?.into_iter().map(Some).chain([None]);
                return Ok(popped.map(Action::Pop).collect());
            }
            Verb::Insert => Action::Insert(self.value(argument, 0), None),
            Verb::Remove => Action::Remove(self.value(argument, 0), None),
            Verb::Contains => match result {
                Edn::Bool(_) | Edn::Nil => {
                    Action::Contains(self.value(argument, 0), *result == Edn::Bool(true))
                }
                _ => return Err(format!("the value is {result}; it must be true or false")),
            },
            Verb::Members => {
                let members = self.all(result)?;
                Action::Members(self.history.members(members))
            }
            Verb::Read => Action::Read(self.value(result, 0)),
            Verb::Write => Action::Write(self.value(argument, 0)),
            Verb::Cas => Action::Cas(self.expected_and_new(argument)?, true),
            Verb::Append => Action::Append(self.value(argument, 0)),
        }])
    }

    /// What a call that failed says about the object, which is mostly nothing.
    fn refusal(
        &mut self,
        verb: Verb,
        argument: &Edn,
        invoke: &Event,
        failure: &Event,
    ) -> Result<Vec<Action>, String> {
        let is_result =
            self.check_failed && failure.error.is_none() && failure.value == invoke.value;
        let says = |word| {
            failure.value == Edn::key(word)
                || failure.error.as_ref().is_some_and(|error| error.trim_start_matches(':') == word)
        };
        Ok(match verb {
            Verb::Pop if is_result || says("empty") || says("exhausted") => vec![Action::Pop(None)],
            Verb::Cas if is_result => vec![Action::Cas(self.expected_and_new(argument)?, false)],
            _ => Vec::new(),
        })
    }

    fn expected_and_new(&mut self, argument: &Edn) -> Result<Value, String> {
        match pair(argument) {
            Some((expected, new)) => {
                let (expected, new) = (self.value(expected, 0), self.value(new, 0));
                Ok(self.history.pair(expected, new))
            }
            None => Err(format!("the value is {argument}; that of a :cas must be [OLD NEW]")),
        }
    }

    fn all(&mut self, collection: &Edn) -> Result<Vec<Value>, String> {
        match items(collection) {
            Some(items) => Ok(items.into_iter().map(|item| self.value(item, 0)).collect()),
            None if *collection == Edn::Nil => Ok(Vec::new()),
            None => Err(format!("the value is {collection}; it must be a vector, a list or a set")),
        }
    }

    fn value(&mut self, value: &Edn, depth: usize) -> Value {
        let name = match value {
            Edn::Nil => return Value::NIL,
            Edn::Int(number) => Name::Number((*number).into()),
            Edn::Str(text) => Name::Text(text.as_ref().into()),
            Edn::Vector(items) | Edn::List(items) if depth < MAX_DEPTH => {
                Name::List(items.iter().map(|item| self.value(item, depth + 1)).collect())
            }
            other => Name::Other(other.to_string().into()),
        };
        self.history.about.values.intern(name)
    }
}
