//! A CAN bus from its DBC file: one core without preemption, and a row for each frame.

mod attributes;
mod statements;

use std::collections::BTreeSet;

use evidence::InputError;

use super::field::is_one_of;
use super::quantity::{Round, TimeFormat, Unit};
use super::{BitRate, MAX_TASKS, MostUrgent, Settings, TimeScale};
use crate::story::list;
use crate::system::{Arrivals, Core, Distribution, Pattern, Row, System};
use crate::{Policy, Switching, Time};
use attributes::Attributes;
use statements::Statement;

/// The bit of an id that marks it as one of 29 bits.
const EXTENDED: u32 = 1 << 31;

/// Send types under which nothing but the cycle times sends a frame.
const CYCLIC: &str = "cyclic cyclicx cycle periodic fixedperiodic enabledperiodic ifactive \
    cyclicifactive cyclicifactivex cyclicifactivefast nomsgsendtype nosendtype notused none";

pub(super) fn is_dbc(text: &str) -> bool {
    text.split(['\r', '\n']).any(statements::is_frame)
}

pub(super) fn read(text: &str, settings: &Settings) -> Result<(System, Vec<String>), InputError> {
    check_settings(settings)?;
    let statements = statements::split(text)?;
    let attributes = Attributes::new(&statements)?;
    let mut bus = Bus {
        bit_rate: bit_rate(settings, &attributes)?,
        min_gap: settings.time("min_gap", &settings.min_gap)?.filter(|&gap| gap > 0),
        attributes,
        assumed: Vec::new(),
    };
    let (mut rows, mut names, mut priorities) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for statement in statements.iter().filter(|statement| statement.words[0] == "BO_") {
        let Some(row) = bus.frame(statement)? else { continue };
        if !names.insert(row.name.clone()) || !priorities.insert(row.priority) {
            return Err(statement.fault("an earlier frame has the same name or the same id"));
        } else if rows.len() == MAX_TASKS {
            return Err(statement.fault(format!("a bus may have at most {MAX_TASKS} frames")));
        }
        rows.push(row);
    }
    if rows.is_empty() {
        return Err(InputError::new("the bus has no frames"));
    }
    let mut notes = vec![
        "Each frame must be sent within its period. Nodes are taken to queue frames on time and \
         to offer their most urgent one first, and the bus to have no errors."
            .to_owned(),
    ];
    if !bus.assumed.is_empty() {
        notes.push(format!("The period of {} comes from --min-gap.", list(bus.assumed)));
    }
    let core = Core {
        name: "bus".to_owned(),
        policy: Policy::FixedPriority,
        switching: Switching::Cooperative,
        bit_time: Some(bus.bit_rate.longest(1)),
    };
    Ok((System { cores: vec![core], rows, ..super::system::bare(settings)? }, notes))
}

fn check_settings(settings: &Settings) -> Result<(), InputError> {
    let Settings { policy, switching, rtos, switch_time, .. } = settings;
    if policy.is_some_and(|policy| policy != Policy::FixedPriority)
        || switching.is_some()
        || rtos.is_some()
        || switch_time.is_some()
        || settings.most_urgent == Some(MostUrgent::Highest)
    {
        return Err(InputError::new(
            "this is a CAN bus, on which the lowest id goes first, without preemption; --policy, \
             --preemptive, --rtos, --most-urgent and --switch-time are for task tables",
        ));
    }
    Ok(())
}

fn bit_rate(settings: &Settings, attributes: &Attributes<'_>) -> Result<BitRate, InputError> {
    let stated = || {
        let parse = |text: &str| text.parse().map_err(|cause| format!("{cause}; add --bit-rate"));
        attributes.number("Baudrate", None, parse)?.ok_or_else(|| {
            InputError::new("the file has no Baudrate attribute; add one, or --bit-rate 500k")
        })
    };
    settings.bit_rate.map_or_else(stated, Ok)
}

struct Bus<'a> {
    attributes: Attributes<'a>,
    bit_rate: BitRate,
    min_gap: Option<Time>,
    /// The frames that needed it.
    assumed: Vec<String>,
}

impl Bus<'_> {
    /// The row of a `BO_` statement, unless it only collects the signals that are in no frame.
    fn frame(&mut self, statement: &Statement<'_>) -> Result<Option<Row>, InputError> {
        let malformed = || statement.fault("write a frame as BO_ ID NAME: BYTES NODE");
        let [_, id, name, bytes, ..] = statement.words[..] else { return Err(malformed()) };
        if name == "VECTOR__INDEPENDENT_SIG_MSG" {
            return Ok(None);
        }
        let (id, bytes) =
            id.parse::<u32>().ok().zip(bytes.parse::<u16>().ok()).ok_or_else(malformed)?;
        let format = self.attributes.word("VFrameFormat", Some(id));
        let kind = format.clone().or(self.attributes.word("BusType", None));
        if bytes > 8 || kind.is_some_and(|kind| kind.ends_with("fd")) {
            return Err(statement.fault(format!(
                "{name} is a CAN FD frame, or a message of several frames; only classic frames of \
                 up to 8 bytes are covered"
            )));
        }
        let number = i64::from(id & !EXTENDED);
        if number >= 1 << 29 {
            return Err(statement.fault("this id has more than 29 bits"));
        }
        // Many files leave the mark off an id that can only be an extended one.
        let is_extended =
            id >= 1 << 11 || format.is_some_and(|own| is_one_of("extendedcan j1939pg", &own));
        // The first 11 bits decide, and where they are equal a standard frame wins.
        let priority = if is_extended {
            (number >> 18 << 19) | (1 << 18) | (number % (1 << 18))
        } else {
            number << 19
        };
        let (fewest, most) = frame_bits(bytes.into(), is_extended);
        let period = self.period(id, name, statement)?;
        let (pattern, distribution) = (Pattern::every(period), Distribution::Fixed);
        Ok(Some(Row {
            priority,
            arrivals: Some(Arrivals { pattern, offset: None, jitter: 0, distribution }),
            deadline: Some(period),
            min_cost: self.bit_rate.shortest(fewest),
            ..Row::new(name, self.bit_rate.longest(most))
        }))
    }

    /// The least time between two of a frame.
    fn period(
        &mut self,
        id: u32,
        name: &str,
        statement: &Statement<'_>,
    ) -> Result<Time, InputError> {
        let format = TimeFormat::plain(Some(TimeScale(Unit::Nanoseconds(1_000_000))), Round::Down);
        let time = |attribute| {
            let time = self.attributes.number(attribute, Some(id), |text| format.parse(text))?;
            Ok::<_, InputError>(time.filter(|&time| time > 0))
        };
        let (cycle, fast) = (time("GenMsgCycleTime")?, time("GenMsgCycleTimeFast")?);
        let send_type = self.attributes.word("GenMsgSendType", Some(id));
        let is_cyclic = cycle.is_some()
            && send_type.is_none_or(|own| own.is_empty() || is_one_of(CYCLIC, &own))
            && !self.attributes.signal_send_types(id).any(|own| own.starts_with("on"));
        let mut gap = None;
        if !is_cyclic {
            let stated = time("GenMsgDelayTime")?;
            self.assumed.extend(stated.is_none().then(|| name.to_owned()));
            gap = Some(stated.or(self.min_gap).ok_or_else(|| {
                statement.fault(format!(
                    "nothing limits how often {name} is sent; give it a GenMsgCycleTime, or a \
                     GenMsgDelayTime if events send it, or add --min-gap TIME for all such frames"
                ))
            })?);
        }
        Ok([cycle, fast, gap].into_iter().flatten().min().expect("it has a cycle or a gap"))
    }
}

/// The fewest and the most bits of a frame, with the space after it. At worst the first five bits
/// that can be stuffed bring a stuff bit, and so does every four after them (Davis et al., 2007).
fn frame_bits(bytes: i64, is_extended: bool) -> (i64, i64) {
    let stuffable = 8 * bytes + if is_extended { 54 } else { 34 };
    (stuffable + 13, stuffable + 13 + (stuffable - 1) / 4)
}
