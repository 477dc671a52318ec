//! The columns of a task table, and the words that people use for them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Name,
    Kind,
    Period,
    /// The period, as how often. A table may have both.
    Rate,
    Cost,
    MinCost,
    Deadline,
    Priority,
    Jitter,
    Offset,
    Critical,
    Steps,
    Repeat,
    Blocking,
    CostPerMessage,
    BurstGap,
    MinGap,
    Burst,
    Overrun,
    Core,
    Sends,
    Takes,
    Batch,
    /// How a simulation draws costs.
    Costs,
    /// How it draws arrivals.
    Arrivals,
    /// Text for people, which is passed over.
    Remark,
}

/// The words of each field, in lower case; a phrase is written without its spaces. The first is the
/// one that messages use.
const NAMES: &[(Field, &str)] = &[
    (Field::Name, "name task function thread message runnable process frame activity"),
    (Field::Kind, "kind type interrupt isr irq"),
    (
        Field::Period,
        "period interval cycletime cycle interarrival mininterarrival periodicity mit t ti",
    ),
    (Field::Rate, "rate frequency freq"),
    (
        Field::Cost,
        "cost wcet execution exec runtime budget computation compute processing transmission \
         duration cputime txtime maxtime bursttime c ci",
    ),
    (Field::MinCost, "min_cost bcet mintime cmin"),
    (Field::Deadline, "deadline dl d di"),
    (Field::Priority, "priority prio pri"),
    (Field::Jitter, "jitter j ji"),
    (Field::Offset, "offset phase firstrelease firstarrival"),
    (Field::Critical, "critical criticalsection"),
    (Field::Steps, "steps body"),
    (Field::Repeat, "repeat"),
    (Field::Blocking, "blocking b bi"),
    (Field::CostPerMessage, "cost_per_message"),
    (Field::BurstGap, "burst_gap"),
    (Field::MinGap, "min_gap"),
    (Field::Burst, "burst burstsize"),
    (Field::Overrun, "overrun"),
    (Field::Core, "core coreid corenumber"),
    (Field::Sends, "sends"),
    (Field::Takes, "takes"),
    (Field::Batch, "batch batchsize"),
    (Field::Costs, "costs"),
    (Field::Arrivals, "arrivals"),
    (Field::Remark, "note notes comment comments description desc remark remarks"),
];

/// Words that add nothing to the name of any field, and further ones for single fields.
const FILLERS: &str = "the of in per task tasks job message time case value";
const OWN_FILLERS: &[(Field, &str)] = &[
    (Field::Name, "list"),
    (Field::Period, "initiation activation arrival repetition sampling sample release loop"),
    (Field::Rate, "activation arrival sampling sample update loop execution run"),
    (Field::Cost, "measured estimated cpu"),
    (Field::MinCost, "measured estimated cpu"),
    (Field::Deadline, "relative rel"),
    (Field::Priority, "level number static fixed base"),
    (Field::Jitter, "release queuing queueing activation arrival"),
    (Field::Offset, "release start initial activation"),
    (Field::Critical, "section length"),
];

pub(super) const MOST: &str = "max maximum maximal worst worstcase wc longest";
pub(super) const LEAST: &str = "min minimum minimal best bestcase bc shortest";

/// Words of which a heading that cannot change the answer is made.
const DESCRIPTIVE: &str = "id tid no nr num number index row item label title purpose details info \
    owner author responsible team module component subsystem category file source reference ref \
    requirement req version revision rev date status criticality asil sil dal safety level stack \
    size bytes byte words kb kib dlc sender transmitter receiver receivers utilisation utilization \
    util u load usage cpu percent share";

/// Words that make a figure a typical one, which no worst case depends on.
const TYPICAL: &str = "avg average mean median typical typ acet";

pub(super) fn is_one_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether `word` is `name` without its underscores.
fn is_spelt(name: &str, word: &str) -> bool {
    name.bytes().filter(|&byte| byte != b'_').eq(word.bytes())
}

impl Field {
    pub(super) fn name(self) -> &'static str {
        let names = NAMES.iter().find(|(field, _)| *field == self).map_or("", |(_, names)| names);
        names.split(' ').next().unwrap_or(names)
    }

    /// Every field's name, for a message.
    pub(super) fn all_names() -> String {
        NAMES.iter().map(|(field, _)| field.name()).collect::<Vec<_>>().join(", ")
    }

    /// Whether its cells hold a time or a rate.
    pub(super) fn is_time(self) -> bool {
        (Self::Period..=Self::Critical).contains(&self) && self != Self::Priority
            || (Self::Blocking..=Self::MinGap).contains(&self)
    }

    /// Whether it takes a system, and not a plain task table, to follow it.
    pub(super) fn is_of_systems(self) -> bool {
        (Self::Blocking..=Self::Arrivals).contains(&self)
    }

    fn of_word(word: &str) -> Option<Self> {
        let is_it = |names: &str| names.split(' ').any(|name| is_spelt(name, word));
        NAMES.iter().find(|(_, names)| is_it(names)).map(|(field, _)| *field)
    }

    /// The field that a heading names, given its words without the unit. Every word must fit, so
    /// that `absolute deadline` and `priority ceiling` are not taken for less than they say.
    pub(super) fn named(words: &[String]) -> Option<Self> {
        if let Some(field) = Self::of_word(&words.concat()) {
            return Some(field);
        }
        let has = |list: &str| words.iter().any(|word| is_one_of(list, word));
        if words.iter().any(|word| Self::of_word(word) == Some(Self::Remark)) {
            return Some(Self::Remark);
        }
        let (is_most, is_least) = (has(MOST), has(LEAST));
        let rest: Vec<&str> = (words.iter().map(String::as_str))
            .filter(|word| !is_one_of(MOST, word) && !is_one_of(LEAST, word))
            .collect();
        let fits = |field: &Self| {
            let own = OWN_FILLERS.iter().find(|(f, _)| f == field).map_or("", |(_, words)| words);
            let is_filler = |word: &str| is_one_of(FILLERS, word) || is_one_of(own, word);
            let names_it = |word: &str| Self::of_word(word) == Some(*field);
            // Words such as `run time` and `inter-arrival` count as one.
            let (mut rest, mut is_named) = (&rest[..], false);
            while let [word, after @ ..] = rest {
                let is_pair = !after.is_empty() && names_it(&rest[..2].concat());
                if !is_pair && !names_it(word) && !is_filler(word) {
                    return false;
                }
                is_named |= is_pair || names_it(word);
                rest = &after[usize::from(is_pair)..];
            }
            is_named
        };
        // A further word could make these mean something else, as in `core time`.
        let takes_fillers = |field: &Self| !field.is_of_systems() || *field == Self::Blocking;
        let field = NAMES.iter().map(|(field, _)| *field).filter(takes_fillers).find(fits);
        let is_best_cost =
            is_least && rest.iter().any(|word| Self::of_word(word) == Some(Self::MinCost));
        match (field.or(is_best_cost.then_some(Self::MinCost))?, is_most, is_least) {
            (field, false, false) | (field @ Self::Blocking, true, false) => Some(field),
            (field @ (Self::Cost | Self::Jitter | Self::Critical | Self::Rate), true, false) => {
                Some(field)
            }
            (Self::Cost | Self::MinCost, false, true) => Some(Self::MinCost),
            (Self::Period, false, true) => Some(Self::Period),
            _ => None,
        }
    }

    /// Whether a heading of these words, without its unit, plainly cannot change the answer.
    pub(super) fn is_descriptive(words: &[String]) -> bool {
        let is_label = |word: &String| is_one_of(DESCRIPTIVE, word);
        let adds_nothing =
            |word: &String| is_one_of(FILLERS, word) || Self::of_word(word) == Some(Self::Name);
        let others: Vec<String> =
            words.iter().filter(|w| !is_one_of(TYPICAL, w)).cloned().collect();
        let is_typical_cost = others.len() < words.len()
            && (others.iter().all(adds_nothing) || Self::named(&others) == Some(Self::Cost));
        // `CPU` alone may say which processor a task runs on.
        let labels = others.iter().filter(|word| is_label(word) && *word != "cpu").count();
        let names_a_cpu = others.iter().any(|word| word == "cpu")
            && others.iter().any(|word| is_one_of("id no nr num number index name", word));
        is_typical_cost
            || (labels > 0 && !names_a_cpu && others.iter().all(|w| is_label(w) || adds_nothing(w)))
    }

    /// The field that a heading of these words seems meant to be.
    pub(super) fn resembling(words: &[String]) -> Option<Self> {
        let whole = words.concat();
        let is_near = |name: &str| {
            let is_slip = |word: &String| strsim::osa_distance(name, word) <= 1 + name.len() / 8;
            name.len() >= 6
                && (whole.contains(name) || is_slip(&whole) || words.iter().any(is_slip))
        };
        let mut fields =
            NAMES.iter().filter(|(field, _)| (Self::Period..Self::Remark).contains(field));
        fields.find(|(_, names)| names.split(' ').any(is_near)).map(|(field, _)| *field)
    }
}
