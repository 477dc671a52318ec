//! Files that released versions wrote. They open whole in every later one, and are never edited.

use std::path::{Path, PathBuf};

use qverify::failures::Saved;
use serde_json::Value;

use crate::sandbox::Sandbox;

/// The files of one folder, each with its contents.
fn fixtures(folder: &str) -> Vec<(PathBuf, Value)> {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures/0.1.0").join(folder);
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        let contents = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        (path, contents)
    };
    let files: Vec<_> = folder.read_dir().unwrap().map(read).collect();
    assert!(!files.is_empty());
    files
}

/// Later versions may add fields, and the reader of a lone shard adds a check.
fn assert_holds(new: &Value, old: &Value, place: &str) {
    match old {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, old)| assert_holds(&new[key], old, &format!("{place}.{key}"))),
        Value::Array(items) => (items.iter().enumerate())
            .for_each(|(index, old)| assert_holds(&new[index], old, &format!("{place}[{index}]"))),
        _ => assert_eq!(new, old, "at {place}"),
    }
}

#[test]
fn a_released_report_opens_with_all_that_it_held() {
    for (path, mut old) in fixtures("reports") {
        let run = Sandbox::new().run(&["report", path.to_str().unwrap(), "--format", "json"]);
        if old.get("shard").is_some() {
            assert_eq!(run.status, 3, "one shard is missing: {run:?}");
            old = serde_json::json!({ "checks": old["checks"] });
        }
        assert_holds(&run.json(), &old, &path.display().to_string());
    }
}

#[test]
fn a_released_failure_replays_with_the_same_kind() {
    for (path, old) in fixtures("failures") {
        let run = Sandbox::new().run(&["replay", path.to_str().unwrap(), "--format", "json"]);
        let found = &run.json()["checks"][0]["findings"][0];
        assert_eq!((run.status, &found["kind"]), (1, &old["finding"]["kind"]), "{path:?}");
    }
}

/// These were found in a "queue" that was a stack. They are replayed on a correct one.
#[test]
fn a_released_failure_of_an_adapter_opens_and_runs_on_real_threads() {
    for (path, mut old) in fixtures("adapter-failures") {
        assert_eq!(Saved::parse(&old.to_string()).unwrap().target(), "lifo", "{path:?}");
        old.as_object_mut().unwrap().remove("package");
        let text = old.to_string().replace(r#""lifo""#, r#""mutex""#);
        let text = text.replace(r#""capacity":0"#, r#""capacity":64"#);
        let run = Sandbox::new().write("saved.json", text).run(&["replay", "saved.json"]);
        assert!(matches!(run.status, 0 | 3), "{path:?}: {run:?}");
        assert!(run.stdout.contains("replay of a saved"), "{path:?}: {run:?}");
    }
}
