use crate::protocol::Request;

unsafe extern "Rust" {
    safe fn qverify_answer(request: &Request) -> Option<u64>;
}

/// The runtime's answer, or none outside a modelled call, where the caller does the real thing.
#[inline]
pub(crate) fn ask(request: Request) -> Option<u64> {
    qverify_answer(&request)
}
