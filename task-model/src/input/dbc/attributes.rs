//! The attributes of a DBC file, with their defaults and the names of their enumerations.

use std::collections::BTreeMap;

use evidence::InputError;

use super::statements::Statement;

#[derive(Default)]
pub(super) struct Attributes<'a> {
    /// By name, and by the id of a frame unless they are the whole bus's.
    values: BTreeMap<(&'a str, Option<u32>), (&'a str, &'a Statement<'a>)>,
    defaults: BTreeMap<&'a str, (&'a str, &'a Statement<'a>)>,
    enumerations: BTreeMap<&'a str, &'a [&'a str]>,
    /// The `GenSigSendType` of each signal that has its own, by the id of its frame.
    signal_send_types: BTreeMap<u32, Vec<&'a str>>,
}

impl<'a> Attributes<'a> {
    pub(super) fn new(statements: &'a [Statement<'a>]) -> Result<Self, InputError> {
        let mut own = Self::default();
        for statement in statements {
            let id = |text: &str| text.parse::<u32>().map_err(|_| statement.fault("this is no id"));
            match &statement.words[..] {
                ["BA_DEF_", _, name, "ENUM", names @ ..] => {
                    _ = own.enumerations.insert(name, names)
                }
                ["BA_DEF_DEF_", name, value] => _ = own.defaults.insert(name, (value, statement)),
                ["BA_", name, value] => _ = own.values.insert((name, None), (value, statement)),
                ["BA_", name, "BO_", frame, value] => {
                    own.values.insert((name, Some(id(frame)?)), (value, statement));
                }
                ["BA_", "GenSigSendType", "SG_", frame, _, value] => {
                    own.signal_send_types.entry(id(frame)?).or_default().push(value);
                }
                ["BA_", name, ..] if name.starts_with("GenMsg") || *name == "VFrameFormat" => {
                    return Err(statement.fault("write this as BA_ \"NAME\" BO_ ID VALUE;"));
                }
                _ => {}
            }
        }
        Ok(own)
    }

    fn find(&self, name: &'a str, frame: Option<u32>) -> Option<(&'a str, &'a Statement<'a>)> {
        self.values.get(&(name, frame)).or(self.defaults.get(name)).copied()
    }

    /// An attribute that is a number, as `parse` reads it.
    pub(super) fn number<T>(
        &self,
        name: &'a str,
        frame: Option<u32>,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, InputError> {
        let read = |(value, statement): (&str, &Statement<'_>)| {
            parse(value).map_err(|cause| statement.fault(format!("{name}: {cause}")))
        };
        self.find(name, frame).map(read).transpose()
    }

    /// An attribute that is a string or one of an enumeration, in lower case and without `_`.
    pub(super) fn word(&self, name: &'a str, frame: Option<u32>) -> Option<String> {
        self.find(name, frame).map(|(value, _)| self.spelt(name, value))
    }

    /// How the signals of a frame ask to be sent, as [`Self::word`] spells it.
    pub(super) fn signal_send_types(&self, frame: u32) -> impl Iterator<Item = String> {
        const NAME: &str = "GenSigSendType";
        let own = self.signal_send_types.get(&frame).into_iter().flatten();
        own.map(|value| self.spelt(NAME, value)).chain(self.word(NAME, None))
    }

    fn spelt(&self, name: &str, value: &str) -> String {
        let listed = || self.enumerations.get(name)?.get(value.parse::<usize>().ok()?).copied();
        listed().unwrap_or(value).to_lowercase().replace(['_', ' ', '-'], "")
    }
}
