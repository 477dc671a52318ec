use oracle::Subject;
use oracle::generate::Family;

/// The closing line that a queue's checks count towards.
pub(super) const SUITE: &str = "queue";

/// Those of the families that apply to the subject.
pub(super) fn families<'a>(
    all: &'static [Family],
    subject: &'a Subject,
) -> impl Iterator<Item = &'static Family> + 'a {
    all.iter().filter(|family| family.applies_to(subject))
}
