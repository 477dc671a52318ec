use relay::{Config, ConnectionId, Hub, Message, Policy, Session, SessionError, Start, Transmit};

pub(crate) const TIMEOUT_MS: u64 = 10_000;

/// Window 1 and capacity 2.
pub(crate) fn small(policy: Policy) -> Config {
    Config { window: 1, capacity: 2, ..Config::new(policy) }
}

/// A frame of the given type, with big-endian words.
pub(crate) fn frame(head: &[u8], words: &[u64]) -> Vec<u8> {
    let body: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    [&((head.len() + body.len()) as u32).to_be_bytes(), head, &body].concat()
}

/// A session joined to a hub in memory.
pub(crate) struct Client {
    pub(crate) id: ConnectionId,
    pub(crate) session: Session,
}

impl Client {
    pub(crate) fn connect(hub: &mut Hub, start: Start, now_ms: u64) -> Self {
        let mut client = Self { id: hub.accept(now_ms).unwrap(), session: Session::new(start) };
        client.send(hub, now_ms);
        client
    }

    pub(crate) fn send(&mut self, hub: &mut Hub, now_ms: u64) {
        let mut bytes = Vec::new();
        self.session.poll_transmit(&mut bytes);
        hub.handle_bytes(self.id, &bytes, now_ms);
    }

    pub(crate) fn next(&mut self, hub: &mut Hub) -> Result<Option<Message>, SessionError> {
        let mut bytes = Vec::new();
        while hub.poll_transmit(self.id, &mut bytes) == Transmit::Bytes {}
        self.session.handle_bytes(&bytes);
        self.session.poll_message()
    }

    /// Receives the next message, which must be an event, and acknowledges it.
    pub(crate) fn take(&mut self, hub: &mut Hub, now_ms: u64) -> u64 {
        let message = self.next(hub);
        let Ok(Some(Message::Event(event))) = message else { panic!("no event: {message:?}") };
        self.session.ack(event.seq).unwrap();
        self.send(hub, now_ms);
        event.seq
    }
}
