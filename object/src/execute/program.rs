//! A plan as the bytes that an instrumented copy of the program is given. They are read in place,
//! since that happens in every execution.

use crate::arguments::MOST_ARGUMENTS;
use crate::definition::{CallIndex, MOST_ROLES};
use crate::scenario::Polling;

const WORD: usize = size_of::<i32>();
const INSTRUCTION_WORDS: usize = 6 + MOST_ARGUMENTS;

/// One [`Instruction`], encoded.
pub(super) type Encoded = [[u8; WORD]; INSTRUCTION_WORDS];

/// One call to make.
#[derive(Clone, Copy)]
pub(crate) struct Instruction {
    pub(crate) call: CallIndex,
    pub(crate) handle: usize,
    pub(crate) polling: Polling,
    /// How many of the instructions that follow are inside it.
    pub(crate) inside: usize,
    /// The id of its first phase. Its other phases follow, and then its wait.
    pub(crate) id: u32,
    pub(crate) numbers: [i32; MOST_ARGUMENTS],
}

/// The calls of every thread.
pub(crate) struct Program<List = Vec<Instruction>> {
    /// How many handles each role has.
    pub(crate) handles: [usize; MOST_ROLES],
    /// The id under which the handles are dropped at the end.
    pub(crate) final_id: u32,
    pub(crate) setup: List,
    pub(crate) threads: Vec<List>,
    pub(crate) after: List,
}

impl Instruction {
    fn words(&self) -> impl Iterator<Item = i32> {
        let Self { call, handle, polling, inside, id, numbers } = *self;
        let indices = [call.role, call.call, handle, polling as usize, inside, id as usize];
        indices.into_iter().map(|index| index as i32).chain(numbers)
    }

    pub(super) fn decode(encoded: &Encoded) -> Self {
        let [role, call, handle, polling, inside, id, numbers @ ..] =
            encoded.map(i32::from_le_bytes);
        Self {
            call: CallIndex { role: role as usize, call: call as usize },
            handle: handle as usize,
            polling: Polling::ALL[polling as usize],
            inside: inside as usize,
            id: id as u32,
            numbers,
        }
    }
}

impl Program {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut words: Vec<i32> = self.handles.iter().map(|&count| count as i32).collect();
        words.extend([self.final_id as i32, self.threads.len() as i32]);
        for list in [&self.setup].into_iter().chain(&self.threads).chain([&self.after]) {
            words.push(list.len() as i32);
            words.extend(list.iter().flat_map(Instruction::words));
        }
        words.into_iter().flat_map(i32::to_le_bytes).collect()
    }
}

impl<'a> Program<&'a [Encoded]> {
    pub(super) fn from_bytes(bytes: &'a [u8]) -> Self {
        let mut reader = Reader(bytes.as_chunks().0);
        let handles = std::array::from_fn(|_| reader.count());
        let (final_id, threads) = (reader.count() as u32, reader.count());
        let setup = reader.list();
        let threads = (0..threads).map(|_| reader.list()).collect();
        Self { handles, final_id, setup, threads, after: reader.list() }
    }
}

struct Reader<'a>(&'a [[u8; WORD]]);

impl<'a> Reader<'a> {
    fn take(&mut self, words: usize) -> &'a [[u8; WORD]] {
        self.0.split_off(..words).expect("the bytes come from `Plan::to_bytes`")
    }

    fn count(&mut self) -> usize {
        i32::from_le_bytes(self.take(1)[0]) as usize
    }

    fn list(&mut self) -> &'a [Encoded] {
        let length = self.count();
        self.take(length * INSTRUCTION_WORDS).as_chunks().0
    }
}
