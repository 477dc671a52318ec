//! Faults that this crate's tests plant in it, to show that they would notice. No other build has them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    LoadsDoNotConstrainCoherence,
    StoresContinueReleaseSequences,
    FencesDoNotAcquire,
    UpdatesAreNotAtomic,
    SeqCstIsNotChecked,
    SamplingIgnoresSeqCstFences,
    StoresDoNotRevisit,
    RevisitsIgnoreMaximality,
    WaitersAreNeverTried,
}

#[cfg(test)]
thread_local! {
    pub(crate) static PLANTED: std::cell::Cell<Option<Fault>> = const { std::cell::Cell::new(None) };
}

#[cfg(test)]
pub(crate) fn is(fault: Fault) -> bool {
    PLANTED.get() == Some(fault)
}

#[cfg(not(test))]
#[inline(always)]
pub(crate) fn is(_: Fault) -> bool {
    false
}
