/// Drops parts, in ever shorter runs, for as long as the rest still `fails`. When `fails` has no
/// answer, because its budget is spent, what is left so far is returned.
pub(crate) fn shrink<T: Clone>(
    mut parts: Vec<T>,
    mut fails: impl FnMut(&[T]) -> Option<bool>,
) -> Vec<T> {
    let mut run = parts.len().div_ceil(2);
    loop {
        let before = parts.len();
        let mut at = 0;
        while at < parts.len() {
            let rest = [&parts[..at], &parts[parts.len().min(at + run)..]].concat();
            match fails(&rest) {
                Some(true) => parts = rest,
                Some(false) => at += run,
                None => return parts,
            }
        }
        if run <= 1 && parts.len() == before {
            return parts;
        }
        run = run.div_ceil(2);
    }
}
