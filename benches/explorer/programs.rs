/// Runs `work` on each of these many threads, and `own` on this one. The atomic is not counted in an
/// `Arc`, whose count would multiply loom's iterations and not ours.
fn race(threads: usize, work: fn(&AtomicUsize, usize), own: fn(&AtomicUsize)) {
    let shared: &'static AtomicUsize = Box::leak(Box::new(AtomicUsize::new(0)));
    let spawn = |number| thread::spawn(move || work(shared, number));
    let threads: Vec<_> = (0..threads).map(spawn).collect();
    own(shared);
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

pub(crate) fn ainc_4() {
    race(4, |count, _| _ = count.fetch_add(1, Relaxed), |_| ());
}

pub(crate) fn casrot_4() {
    race(4, |turn, own| _ = turn.compare_exchange(own, own + 1, Relaxed, Relaxed), |_| ());
}

pub(crate) fn readers_3() {
    race(4, |value, own| if own == 0 { value.store(42, Release) } else { _ = value.load(Acquire) }, |_| ());
}
