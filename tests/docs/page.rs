//! A page's code blocks. One that could hide a command from the tests is refused.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub(crate) const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub(crate) struct Page {
    /// Its path within the repository.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) blocks: Vec<Block>,
    /// The qverify commands that stand in its sentences, synopses and workflows.
    pub(crate) mentions: Vec<String>,
}

pub(crate) struct Block {
    pub(crate) when: When,
    pub(crate) body: Body,
}

/// Which test runs a block. Each also runs the blocks of the ones before it that share the page.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum When {
    Always,
    Slow,
    Nightly,
}

pub(crate) enum Body {
    /// Text that the reader is told to save under this name.
    File(String, String),
    Commands(Vec<Step>),
    Rust,
    Other,
}

pub(crate) struct Step {
    pub(crate) command: String,
    /// Some of its output.
    pub(crate) shown: String,
    /// Whether it measures, and so is inconclusive on a busy machine.
    pub(crate) needs_idle: bool,
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

impl Page {
    pub(crate) fn all() -> Vec<Self> {
        let mut files = files_under(&Path::new(ROOT).join("docs"));
        files.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
        files.sort();
        let names = files.iter().map(|path| path.strip_prefix(ROOT).unwrap().to_str().unwrap());
        ["README.md"].into_iter().chain(names).map(Self::read).collect()
    }

    pub(crate) fn read(name: &str) -> Self {
        Self::parse(name, &std::fs::read_to_string(Path::new(ROOT).join(name)).unwrap())
    }

    pub(crate) fn parse(name: &str, text: &str) -> Self {
        let (mut blocks, mut code) = (Vec::new(), Vec::new());
        let (mut opening, mut body) = (String::new(), String::new());
        for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => {
                    panic!("{name}: put each block in a fence")
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => {
                    (opening, body) = (words.to_string(), String::new());
                }
                Event::Text(part) => body += &part,
                Event::End(TagEnd::CodeBlock) => {
                    blocks.push(Block::parse(name, &opening, &body));
                    if matches!(opening.as_str(), "usage" | "yaml") {
                        let lines = body.lines().map(|line| line.trim_start_matches([' ', '-']));
                        code.extend(lines.map(|line| line.replace("run: ", "")));
                    }
                }
                Event::Code(span) => code.push(span.to_string()),
                _ => {}
            }
        }
        code.retain(|line| line.starts_with("qverify "));
        Self { name: name.to_owned(), path: Path::new(ROOT).join(name), blocks, mentions: code }
    }

    pub(crate) fn has_commands(&self, when: When) -> bool {
        self.blocks.iter().any(|it| it.when == when && matches!(it.body, Body::Commands(_)))
    }
}

impl Block {
    fn parse(page: &str, opening: &str, text: &str) -> Self {
        let (opening, reason) = opening.split_once(" not-run: ").unwrap_or((opening, ""));
        let mut words = opening.split([' ', ',']);
        let language = words.next().unwrap_or("");
        let (mut when, mut needs_idle, mut file) = (When::Always, false, None);
        for word in words {
            match word {
                "slow" => when = When::Slow,
                "nightly" => when = When::Nightly,
                "idle" => needs_idle = true,
                "no_run" if language == "rust" => {}
                _ if let Some(name) = word.strip_prefix("file:") => file = Some(name.to_owned()),
                _ if let Some(name) = word.strip_prefix("excerpt:") => {
                    let whole = std::fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
                    let mut lines = whole.lines();
                    let is_true =
                        text.lines().all(|shown| lines.any(|line| line.ends_with(shown.trim())));
                    assert!(is_true, "{page}: {name} lacks a line of this:\n{text}");
                    return Self { when, body: Body::Other };
                }
                _ => panic!("{page}: `{word}` is no mark of a block"),
            }
        }
        let step = |text: &str| {
            let (command, shown) = text.split_once('\n').unwrap_or((text, ""));
            Step { command: command.to_owned(), shown: shown.to_owned(), needs_idle }
        };
        let is_a_command =
            |line: &str| ["$ ", "qverify ", "cargo "].iter().any(|it| line.starts_with(it));
        let body = match (language, file) {
            _ if !reason.trim().is_empty() => Body::Other,
            (_, Some(name)) => Body::File(name, text.to_owned()),
            ("sh", _) => Body::Commands(text.lines().map(step).collect()),
            ("console", _) if let Some(session) = text.strip_prefix("$ ") => {
                Body::Commands(session.split("\n$ ").map(step).collect())
            }
            ("rust", _) => Body::Rust,
            ("usage" | "toml" | "yaml" | "json" | "clojure", _) => Body::Other,
            ("text", _) if !text.lines().any(is_a_command) => Body::Other,
            _ => panic!("{page}: commands belong in a block of `sh` or `console`:\n{text}"),
        };
        Self { when, body }
    }
}
