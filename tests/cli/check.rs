//! `qverify new`, and how `check` and `replay` refuse. `guide.rs` has a whole run.

use crate::sandbox::{Run, Sandbox};

const MANIFEST: &str = "[package]\nname = \"tiny\"\nedition = \"2024\"\n[workspace]\n";

fn assert_refused(run: Run, words: &str) {
    assert_eq!(run.status, 2, "{run:?}");
    assert!(run.stderr.contains(words), "{run:?}");
}

/// A package with no dependencies, whose one test target is at `file`.
fn package(file: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("tests")).unwrap();
    sandbox.write("Cargo.toml", MANIFEST).write(file, source);
    sandbox
}

#[test]
fn a_new_package_depends_on_this_source() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["new", "a b/My Queue"]).status, 0);
    let manifest = sandbox.read("a b/My Queue/Cargo.toml");
    assert!(manifest.contains("name = \"check-my-queue\""), "{manifest}");
    assert!(manifest.contains("qverify = { path = "), "{manifest}");
    assert!(sandbox.read("a b/My Queue/tests/qverify.rs").contains("qverify::main!"));
}

#[test]
fn a_new_package_can_depend_on_a_repository() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["new", ".", "--git", "file:///a\"b"]).status, 0);
    assert!(sandbox.read("Cargo.toml").contains(r#"qverify = { git = "file:///a\"b", default"#));
}

#[test]
fn new_replaces_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "mine");
    assert_refused(sandbox.run(&["new", "."]), "exists already");
    assert_eq!(sandbox.read(".gitignore"), "mine");
    assert!(!sandbox.path("Cargo.toml").exists());
}

#[test]
fn new_refuses_a_path_that_is_not_our_source() {
    let sandbox = package("tests/other.rs", "");
    assert_refused(sandbox.run(&["new", "fresh", "--path", "."]), "does not hold qverify's source");
}

#[test]
fn a_folder_that_is_no_adapter_package_is_refused() {
    assert_refused(Sandbox::new().run(&["check", "."]), "no folder with a Cargo.toml");
    assert_refused(Sandbox::new().run(&["check", "gone"]), "gone: ");
    assert_refused(package("tests/other.rs", "").run(&["check", "."]), "no test target called");
}

#[test]
fn a_package_that_does_not_build_shows_the_compilers_error() {
    let run = package("tests/qverify.rs", "use missing_crate::Queue;").run(&["check", "."]);
    assert!(run.stderr.contains("missing_crate"), "{run:?}");
    assert_refused(run, "it does not build");
}

#[test]
fn an_ordinary_test_target_does_not_pass_for_an_adapter() {
    assert_refused(package("tests/qverify.rs", "").run(&["check", "."]), "`harness = false`");
}

#[test]
fn a_failure_whose_package_has_moved_asks_for_it() {
    let delivery = r#"{"capacity": 1, "producers": 1, "consumers": 1, "blocking": false,
        "messages": 1, "patience_ms": 1}"#;
    let saved = format!(
        r#"{{"saved_failure": 1, "check": "stress/mine", "package": "gone", "finding": {{"kind":
        "lost", "message": "", "recipe": {{"target": "mine", "task": {{"delivery": {delivery}}}}}}}}}"#
    );
    let sandbox = Sandbox::new();
    assert_refused(sandbox.write("saved.json", saved).run(&["replay", "saved.json"]), "--package");
}
