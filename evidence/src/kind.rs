use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($variant:ident $name:literal $meaning:literal;)*) => {
        /// The rule that a [`Finding`](crate::Finding) breaks. Reports hold its name, such as
        /// `data-race`, and a name never changes once it is released.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum FindingKind {
            $(#[doc = $meaning] $variant,)*
            /// A kind that this release does not know: a later release's, or one that a user's
            /// program names. Make it with [`From`], which recognises the known names.
            Other(String),
        }

        impl FindingKind {
            /// Its name in reports.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other(name) => name,
                }
            }
        }

        impl From<&str> for FindingKind {
            #[deny(unreachable_patterns)]
            fn from(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Other(name.to_owned()),
                }
            }
        }
    };
}

kinds! {
    // Any concurrent code.
    Panic "panic" "The checked code panicked.";
    Crash "crash" "The process died, as by a segmentation fault or an abort.";
    Hang "hang" "On real threads, a call never returned.";
    Deadlock "deadlock" "No thread can go on.";
    Livelock "livelock" "Threads keep running, and none finishes.";
    DataRace "data-race" "Two accesses conflict, and neither happens before the other.";
    UseAfterFree "use-after-free" "Memory was used after it was freed.";
    DoubleFree "double-free" "Memory was freed twice.";
    NullPointer "null-pointer" "An access went through a null pointer.";
    HeapLeak "heap-leak" "Memory was never freed.";
    HeapGrowth "heap-growth" "The heap grows for as long as the same calls are repeated.";
    LostUpdate "lost-update" "One write to a counter overwrote another.";
    NotLinearizable "not-linearizable" "No order of the calls explains their results.";
    ChangedWhileHeld "changed-while-held" "What a guard protects changed while it was held.";

    // Queues.
    Lost "lost" "An item was accepted and never came out.";
    Duplicated "duplicated" "An item came out twice.";
    Reordered "reordered" "Items came out in the wrong order.";
    Torn "torn" "Bytes that are no whole item came out, or were dropped.";
    NeverPushed "never-pushed" "An item came out that was never accepted.";
    Leaked "leaked" "An item was never dropped.";
    DroppedTwice "dropped-twice" "An item was dropped twice.";
    DroppedLate "dropped-late" "An item was still there after the call that should have dropped it.";
    FalseEmpty "false-empty" "A pop found nothing, though an item was queued.";
    FalseFull "false-full" "A push was refused, though there was room.";
    FalseClosed "false-closed" "A call said \"closed\" too early.";
    FalseTimeout "false-timeout" "A call timed out early, or though it could go on.";
    CloseIgnored "close-ignored" "A call behaved as if a closed queue were open.";
    AfterClose "after-close" "In a recorded history, a call after the close ignored it.";
    OverCapacity "over-capacity" "More items were accepted than the queue holds.";
    LostWakeUp "lost-wake-up" "A waiter that could go on was not woken.";
    WrongLen "wrong-len" "`len`, `is_empty` or `is_full` gave an impossible answer.";
    WrongIteration "wrong-iteration" "An iteration did not show what was queued.";
    WrongBatch "wrong-batch" "A batch call miscounted, or damaged the caller's buffer.";
    WrongEviction "wrong-eviction" "A push evicted another item than the oldest, or needlessly.";
    WrongPolicy "wrong-policy" "A full queue did not do what its policy says.";

    // Tasks and simulations.
    DeadlineMiss "deadline-miss" "A job ends after its deadline.";
    Overload "overload" "The tasks need more than the whole processor.";
    Limit "limit" "A simulation went past one of its limits.";
    HiddenLoss "hidden-loss" "A simulation met its limits only because the device had stopped working.";
    MessageLoss "message-loss" "A queue of a system drops a message, or lets it go stale.";

    // The device.
    ChipSelect "chip-select" "Chip select was in the wrong state.";
    ErrorIgnored "error-ignored" "A fault did not put the device in ERROR.";
    ErrorLed "error-led" "The error LED does not match the state.";
    FalseError "false-error" "The device entered ERROR without a cause.";
    Invented "invented" "A message stems from no reading.";
    NotCancelled "not-cancelled" "A message outlived a halt.";
    NotHalted "not-halted" "The device worked while halted.";
    Overlap "overlap" "A transfer began while another was under way.";
    Restamped "restamped" "A message's time is not that of its measurement.";
    RetryBudget "retry-budget" "The sensor was asked too often.";
    RetryRest "retry-rest" "A retry did not keep to its pause.";
    RetryTimeout "retry-timeout" "A request did not keep to its timeout.";
    StaleSent "stale-sent" "A message was sent though it was too old.";
    StillValid "still-valid" "A reading is marked valid while the device is halted.";
    WrongCause "wrong-cause" "A loss was counted under another cause than its own.";
    WrongFrame "wrong-frame" "A frame does not encode its message.";
    WrongSeq "wrong-seq" "A message has the wrong sequence number.";

    // Fan-out and the relay.
    DigestCollision "digest-collision" "Two different transitions have one digest.";
    EarlyJoin "early-join" "`join` returned while items were unfinished.";
    EffectDoubled "effect-doubled" "An effect happened more than once.";
    EffectLost "effect-lost" "An effect never happened.";
    FalseClose "false-close" "A subscriber was told \"closed\" too early.";
    NeverSent "never-sent" "An effect happened for an event that was never sent.";
    NotOneWinner "not-one-winner" "A race for a claim had no winner, or several.";
    Resend "resend" "A resumed subscriber got the wrong events.";
    Stranded "stranded" "Items were left in a queue that nobody reads.";

    // Any built-in check.
    Mismatch "mismatch" "A value is not the expected one.";
    NotCaught "not-caught" "No engine caught a planted fault.";
    Stopped "stopped" "A step of the check could not be made.";
    Unaccounted "unaccounted" "The counts do not add up to what was offered.";
}

impl From<String> for FindingKind {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl From<FindingKind> for String {
    fn from(kind: FindingKind) -> Self {
        kind.name().to_owned()
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

// Any string, since later releases add kinds.
#[cfg(feature = "schema")]
impl schemars::JsonSchema for FindingKind {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_and_unknown_names_are_read_and_written_back() {
        let json = r#"["data-race","from-a-later-release"]"#;
        let kinds: Vec<FindingKind> = serde_json::from_str(json).unwrap();
        assert_eq!(kinds[0], FindingKind::DataRace);
        assert_eq!(kinds[1], FindingKind::Other("from-a-later-release".to_owned()));
        assert_eq!(serde_json::to_string(&kinds).unwrap(), json);
    }
}
