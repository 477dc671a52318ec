//! The compiler's instrumentation comes with no promise of stability. So no instrumented check
//! counts until the same build has shown a known race.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use evidence::{Check, FindingKind};
use model_check::Search;
use oracle::script::{Handle, Op, Wait};
use oracle::{Adapter, Contract, End, Item, Pop, Push, Script, Subject};

use super::families::SUITE;
use crate::CheckDef;
use crate::worker::{Instrumented, Method, Target, WorkItem, Worker};

/// The id of the check, which a package has just if it needs an instrumented build.
pub const CANARY_ID: &str = "model-check/canary";

/// A mailbox that publishes its item with Relaxed. `Here` is a type of the adapter package, so that
/// this code is compiled there, as a queue's generic code is.
pub struct Canary<Here>(PhantomData<Here>);

#[doc(hidden)]
#[derive(Default)]
pub struct Mailbox<T> {
    item: UnsafeCell<Option<T>>,
    is_full: AtomicBool,
}

// SAFETY: none, by design. It runs only under the model checker, which stops at the race.
unsafe impl<T: Send> Sync for Mailbox<T> {}

impl<T: Item, Here: 'static> Adapter<T> for Canary<Here> {
    type Producer = Arc<Mailbox<T>>;
    type Consumer = Arc<Mailbox<T>>;

    const CONTRACT: Contract = Contract::STRICT.fixed_capacity(1);

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let mailbox = Arc::<Mailbox<T>>::default();
        (mailbox.clone(), mailbox)
    }

    fn try_push(mailbox: &mut Self::Producer, item: T) -> Push<T> {
        // SAFETY: the script pushes once, and the consumer stays away until the flag is set.
        unsafe { *mailbox.item.get() = Some(item) };
        mailbox.is_full.store(true, Relaxed);
        Push::Done
    }

    fn try_pop(mailbox: &mut Self::Consumer) -> Pop<T> {
        // SAFETY: it would be, were the flag acquired and released.
        Pop::or_empty(
            mailbox
                .is_full
                .load(Relaxed)
                .then(|| unsafe { (*mailbox.item.get()).take() })
                .flatten(),
        )
    }
}

/// The schedules that it took each engine to find the race, or why the build is not to be trusted.
pub(super) fn proof(canary: &Subject) -> Result<u64, String> {
    static PROOF: OnceLock<Result<u64, String>> = OnceLock::new();
    let find = |search| {
        let threads = vec![
            vec![Handle::Producer(0).does(Op::Push(Wait::No))],
            vec![Handle::Consumer(0).does(Op::Pop(Wait::No))],
        ];
        let work = WorkItem::Script {
            script: Script { threads, ..Script::new(1) },
            method: Method::Model(search),
        };
        let result = Worker::new(&Target::Queue(canary.clone())).run(&work);
        match result.end {
            End::Failed(finding) if finding.kind == FindingKind::DataRace => {
                Ok(result.counts.get("schedules").copied().unwrap_or(0))
            }
            End::Inconclusive(why) | End::Crashed(why) => {
                Err(format!("the instrumented build does not work: {why}"))
            }
            End::Passed | End::Failed(_) => {
                Err("the instrumented build does not show a known data race".to_owned())
            }
        }
    };
    Instrumented::program()?;
    let loom =
        Search::Loom { preemptions: 1, injections: 0, max_schedules: 1_000, spare_schedules: 0 };
    PROOF
        .get_or_init(|| {
            [Search::ShuttleRandom { seed: 0, schedules: 100 }, loom].into_iter().map(find).sum()
        })
        .clone()
}

pub(super) fn entry(canary: Subject) -> CheckDef {
    CheckDef::new(SUITE, CANARY_ID, move |_| {
        let mut check = Check::new("the instrumented build shows a known data race");
        match proof(&canary) {
            Ok(schedules) => check.count("schedules", schedules),
            Err(reason) => check.count("schedules", 0).inconclusive(reason),
        };
        check
    })
}
