use device_sim::{Defect, checks};
use evidence::Check;
use qverify::{CheckDef, Context};

const SUITE: &str = "pipeline";

fn entry(name: &str, run: impl Fn(&Context) -> Check + Send + Sync + 'static) -> CheckDef {
    CheckDef::new(SUITE, format!("{SUITE}/{name}"), run)
}

pub(super) fn entries() -> Vec<CheckDef> {
    let mut entries = vec![
        entry("acceptance", |_| checks::acceptance(None)),
        entry("batch", |_| checks::batch()),
        entry("frame", |_| checks::frame()),
        entry("retry-table", |_| checks::retry_table()),
    ];
    entries
        .extend(checks::TIMELINES.map(|script| {
            entry(&format!("timeline/{}", script.name), move |_| script.check(None))
        }));
    entries.push(entry("random-faults", |context| checks::random_faults(context.settings, None)));
    entries.extend(Defect::ALL.map(|(defect, name, summary)| {
        CheckDef::new(SUITE, format!("planted/{SUITE}/{name}"), move |context| {
            checks::planted(defect, summary, context.settings)
        })
    }));
    entries
}
