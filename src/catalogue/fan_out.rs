use qverify::Entry;
use qverify::worker::NamedProgram;

pub(super) fn programs() -> Vec<NamedProgram> {
    Vec::new()
}

pub(super) fn entries() -> Vec<Entry> {
    Vec::new()
}
