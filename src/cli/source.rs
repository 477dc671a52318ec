//! Reads a user's file, and shows a fault against its text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use encoding_rs::{Encoding, UTF_8};
use evidence::InputError;

use super::Error;

/// The most lines, and the most bytes to either side of its start, that are shown of a fault.
const SHOWN_LINES: usize = 5;
const SHOWN_BYTES: usize = 2_000;

/// The text of a user's file, and the name that messages call it by.
pub(super) struct Source {
    pub(super) name: String,
    pub(super) text: String,
}

impl Source {
    /// Reads a file of at most `limit_mib`, or standard input for `-`. It is UTF-8, unless a
    /// byte-order mark says otherwise.
    pub(super) fn read(path: &Path, limit_mib: u64) -> Result<Self, Error> {
        let (name, bytes) = read_bytes(path, limit_mib)?;
        Self::decode(name, bytes, UTF_8)
    }

    /// As [`read`](Self::read), for a table, which a spreadsheet saves in the local encoding.
    pub(super) fn read_table(path: &Path, limit_mib: u64) -> Result<Self, Error> {
        let (name, bytes) = read_bytes(path, limit_mib)?;
        let mut detector = chardetng::EncodingDetector::new();
        let encoding = if str::from_utf8(&bytes).is_ok() {
            UTF_8
        } else {
            detector.feed(&bytes, true);
            // A lone `µ` fits many encodings, so the hint is for the West European one.
            detector.guess(Some(b"de"), false)
        };
        let mut source = Self::decode(name, bytes, encoding)?;
        // Excel for the Mac ends its lines with a carriage return alone.
        if !source.text.contains('\n') {
            source.text = source.text.replace('\r', "\n");
        }
        Ok(source)
    }

    fn decode(name: String, bytes: Vec<u8>, encoding: &'static Encoding) -> Result<Self, Error> {
        let (text, _, malformed) = encoding.decode(&bytes);
        let text = match text {
            // A history can be hundreds of megabytes, so text that is already right is not copied.
            Cow::Borrowed(text) if text.len() == bytes.len() => {
                String::from_utf8(bytes).expect("the decoder borrows only UTF-8")
            }
            text => text.into_owned(),
        };
        let source = Self { name, text };
        if malformed {
            let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let fault = InputError::at(at..at, "this is not UTF-8 text; save the file as UTF-8");
            return Err(source.refuse(&fault));
        }
        Ok(source)
    }

    /// The error that points at a fault in this text.
    pub(super) fn refuse(&self, fault: &InputError) -> Error {
        let Some(span) = &fault.span else {
            return Error::Usage(reports::visible(&format!("{}: {fault}", self.name)));
        };
        let text = &self.text;
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        // The renderer takes memory for every line that it is given.
        let shown = self.surroundings(&span);
        let message = match text[shown.clone()].contains('\u{a0}') {
            true => {
                &format!("{fault} (the line has a no-break space, which looks like a plain one)")
            }
            false => &fault.message,
        };
        let marked = span.start - shown.start..span.end.clamp(span.start, shown.end) - shown.start;
        let snippet = Snippet::source(&text[shown])
            .line_start(fault.line(text).unwrap_or(1))
            .path(&self.name)
            .annotation(AnnotationKind::Primary.span(marked));
        let report = Group::with_title(Level::ERROR.primary_title(message)).element(snippet);
        Error::Input(Renderer::styled().render(&[report]))
    }

    /// The first lines that `span` touches.
    fn surroundings(&self, span: &Range<usize>) -> Range<usize> {
        let earliest = self.text.ceil_char_boundary(span.start.saturating_sub(SHOWN_BYTES));
        let latest = self.text.floor_char_boundary(span.start + SHOWN_BYTES);
        let start = self.text[earliest..span.start].rfind('\n').map_or(0, |at| at + 1) + earliest;
        let breaks =
            self.text[span.start..latest].match_indices('\n').map(|(at, _)| span.start + at);
        let mut ends = (1..).zip(breaks).filter(|&(n, at)| at + 1 >= span.end || n == SHOWN_LINES);
        start..ends.next().map_or(latest, |(_, at)| at)
    }
}

fn read_bytes(path: &Path, limit_mib: u64) -> Result<(String, Vec<u8>), Error> {
    let failed = |cause| Error::file(path, cause);
    let (name, mut file) = if path == Path::new("-") {
        ("standard input".to_owned(), same_file::Handle::stdin().map_err(failed)?)
    } else {
        let file = File::open(path).and_then(same_file::Handle::from_file).map_err(failed)?;
        (path.display().to_string(), file)
    };
    // A file's size is known beforehand, and a pipe's only by reading it.
    let (limit, mut bytes) = (limit_mib << 20, Vec::new());
    let size = file.as_file().metadata().map_or(0, |metadata| metadata.len());
    if size <= limit {
        bytes.reserve_exact(size as usize);
        file.as_file_mut().take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(Error::Usage(format!("{name}: larger than the limit of {limit_mib} MiB")));
    }
    Ok((name, bytes))
}
