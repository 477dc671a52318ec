use std::collections::VecDeque;

use relay::{ConnectionId, Hub, Session, Start, Transmit};

use super::harness::Step;

/// A connection in memory: a session, and the bytes on their way to and from a hub.
pub(super) struct Wire {
    pub(super) id: ConnectionId,
    pub(super) session: Session,
    pub(super) up: VecDeque<u8>,
    pub(super) down: VecDeque<u8>,
}

impl Wire {
    pub(super) fn connect(hub: &mut Hub, start: Start, now_ms: u64) -> Step<Self> {
        let (up, down) = (VecDeque::new(), VecDeque::new());
        Ok(Self { id: hub.accept(now_ms)?, session: Session::new(start), up, down })
    }

    /// Puts on the wire all that either side has to send.
    pub(super) fn send(&mut self, hub: &mut Hub) {
        let mut bytes = Vec::new();
        self.session.poll_transmit(&mut bytes);
        self.up.extend(bytes.drain(..));
        while hub.poll_transmit(self.id, &mut bytes) == Transmit::Bytes {}
        self.down.extend(bytes);
    }

    /// Carries everything to the hub, and its answers back, in no time.
    pub(super) fn exchange(&mut self, hub: &mut Hub, now_ms: u64) {
        self.send(hub);
        hub.handle_bytes(self.id, &Vec::from_iter(self.up.drain(..)), now_ms);
        self.send(hub);
        self.session.handle_bytes(&Vec::from_iter(self.down.drain(..)));
    }
}
