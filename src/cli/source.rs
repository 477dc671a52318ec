use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use evidence::InputError;

use super::Error;

/// The text of a user's file, and the name that messages call it by.
pub(super) struct Source {
    pub(super) name: String,
    pub(super) text: String,
}

impl Source {
    /// Reads a file of at most `limit_mib`, or standard input for `-`. A byte-order mark is
    /// honoured and removed.
    pub(super) fn read(path: &Path, limit_mib: u64) -> Result<Self, Error> {
        let (name, reader): (String, Box<dyn Read>) = if path == Path::new("-") {
            ("standard input".to_owned(), Box::new(io::stdin()))
        } else {
            let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
            (path.display().to_string(), Box::new(file))
        };
        let limit = limit_mib << 20;
        let mut bytes = Vec::new();
        reader.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| Error::file(path, cause))?;
        if bytes.len() as u64 > limit {
            return Err(Error::Usage(format!("{name}: larger than the limit of {limit_mib} MiB")));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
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
            return Error::Usage(format!("{}: {fault}", self.name));
        };
        let span =
            self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        let snippet = Snippet::source(&self.text)
            .path(&self.name)
            .annotation(AnnotationKind::Primary.span(span));
        let report = Group::with_title(Level::ERROR.primary_title(&fault.message)).element(snippet);
        Error::Input(Renderer::styled().render(&[report]))
    }
}
