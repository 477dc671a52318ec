use std::io::{self, BufWriter, Write};

use queue::Overflow;

use super::VERSION;
use crate::fifo::{History, Op, Request};

impl History {
    /// Writes the history as JSON Lines, which [`parse`](Self::parse) and `qverify history` read.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let capacity = self.capacity().map_or("null".to_owned(), |capacity| capacity.to_string());
        let policy = match self.overflow() {
            Overflow::Wait => "wait",
            Overflow::DropNew => "drop-new",
            Overflow::Latest => "latest",
        };
        writeln!(out, r#"{{"capacity":{capacity},"policy":"{policy}","version":{VERSION}}}"#)?;
        // In the order of their lines, so that a finding's line numbers hold for the file.
        let mut order: Vec<usize> = (0..self.calls().len()).collect();
        order.sort_by_key(|&index| self.line(index));
        for call in order.into_iter().map(|index| &self.calls()[index]) {
            write!(out, r#"{{"thread":{},"op":"#, self.spell(call.thread))?;
            match call.op.request() {
                Request::Push(value) => write!(out, r#""push","value":{}"#, self.spell(value))?,
                Request::Pop => write!(out, r#""pop""#)?,
                Request::Close => write!(out, r#""close""#)?,
            }
            write!(out, r#","result":"#)?;
            match call.op {
                Op::Pushed(_) | Op::Close => write!(out, r#""ok""#)?,
                Op::Evicted { evicted, .. } => {
                    write!(out, r#""ok","evicted":{}"#, self.spell(evicted))?;
                }
                Op::Popped(value) => write!(out, r#""ok","value":{}"#, self.spell(value))?,
                Op::Full(_) => write!(out, r#""full""#)?,
                Op::Empty => write!(out, r#""empty""#)?,
                Op::PushClosed(_) | Op::PopClosed => write!(out, r#""closed""#)?,
                Op::Pending(_) => write!(out, r#""pending""#)?,
            }
            write!(out, r#","start":{}"#, call.start)?;
            if !call.op.is_pending() {
                write!(out, r#","end":{}"#, call.end)?;
            }
            writeln!(out, "}}")?;
        }
        out.flush()
    }
}
