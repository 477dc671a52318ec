//! The README and every page under `docs/`, followed as a reader would. `docs/architecture.md` says
//! how to write a block.

mod links;
mod page;
mod reader;

use std::process::Command;

use page::{Body, Page, When};

/// Follows each page that has commands of this kind, or only those whose path has `QVERIFY_PAGE` in it.
fn follow_pages(when: When) {
    let wanted = std::env::var("QVERIFY_PAGE").unwrap_or_default();
    let mut pages = Page::all();
    pages.retain(|page| page.name.contains(&wanted) && page.has_commands(when));
    assert!(!pages.is_empty(), "no page has such commands");
    let follow =
        |page: &Page| Some(format!("{}: {}", page.name, reader::follow(page, when).err()?));
    let failures: Vec<String> = pages.iter().filter_map(follow).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), ignore = "needs the explorer")]
fn the_quick_commands_do_what_their_pages_say() {
    follow_pages(When::Always);
}

#[test]
#[ignore = "builds adapter packages, which takes minutes the first time"]
fn the_slow_commands_do_what_their_pages_say() {
    follow_pages(When::Slow);
}

#[test]
#[ignore = "installs qverify, and runs the benchmarks and the corpus"]
fn the_nightly_commands_do_what_their_pages_say() {
    follow_pages(When::Nightly);
}

#[test]
fn a_page_fails_if_its_command_prints_something_else_or_has_another_status() {
    let follow = |block: &str| reader::follow(&Page::parse("", block), When::Always).is_ok();
    assert!(follow("```console\n$ echo one two; echo three\none ... three\n```"));
    assert!(!follow("```console\n$ echo one; echo two\ntwo\none\n```"));
    assert!(follow("```console\n$ echo FAIL; false\nFAIL\n```"));
    assert!(!follow("```console\n$ echo FAIL\nFAIL\n```"));
    assert!(!follow("```sh\ntrue\nfalse # not the first\n```"));
}

#[test]
fn each_option_in_the_text_is_one_that_its_command_has() {
    let mut compared = 0;
    for page in Page::all() {
        for line in &page.mentions {
            let mut words = line.split([' ', '[', ']']).skip(1).take_while(|&word| word != "--");
            let Some(command) = words.next().filter(|word| word.starts_with(char::is_lowercase))
            else {
                continue;
            };
            let help = Command::new(env!("CARGO_BIN_EXE_qverify")).args([command, "-h"]).output();
            let help = String::from_utf8(help.unwrap().stdout).unwrap();
            let is_known = |word: &str| help.split_whitespace().any(|known| known == word);
            let is_right = words.filter(|word| word.starts_with("--")).all(is_known);
            assert!(is_right && !help.is_empty(), "{}: `{line}`", page.name);
            compared += 1;
        }
    }
    assert!(compared > 50, "only {compared} commands were found");
}

#[test]
fn each_rust_example_is_a_doc_test() {
    let doc_tests = include_str!("../../src/manual.rs");
    for page in Page::all() {
        let is_listed = doc_tests.contains(page.name.trim_start_matches("docs/"));
        let has_rust = page.blocks.iter().any(|block| matches!(block.body, Body::Rust));
        assert!(is_listed || !has_rust, "{} is not in src/manual.rs", page.name);
    }
}
