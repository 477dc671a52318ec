//! A publisher sends five orders to a subscriber that books each one once, though its connection is
//! cut between booking an order and acknowledging it.
//!
//!     cargo run -p qverify-relay --example orders

use std::error::Error;
use std::thread;
use std::time::Duration;

use relay::once::{Once, Owner, Store, now_ms};
use relay::{Config, Message, Policy, Publisher, Reason, RecvError, Start, Subscriber};

type Failure = Box<dyn Error + Send + Sync>;

const ORDERS: [&str; 5] = ["tea", "rice", "salt", "figs", "oil"];
const REPLAY: Duration = Duration::from_secs(24 * 60 * 60);

fn main() -> Result<(), Failure> {
    println!("booked: {}", run()?);
    Ok(())
}

fn run() -> Result<String, Failure> {
    let publisher = Publisher::bind(0, Config::new(Policy::Disconnect))?;
    let subscriber = Subscriber::connect(publisher.address(), Start::Beginning)?;
    let booking = thread::spawn(|| book(subscriber));
    for order in ORDERS {
        publisher.publish(order.as_bytes())?;
    }

    // A flush would not wait for a subscriber that is between two connections.
    let patience = Duration::from_secs(60);
    if !publisher.wait_until(patience, |hub| hub.totals().counts.succeeded == ORDERS.len() as u64) {
        println!("publisher: not every order was acknowledged");
    }
    let totals = publisher.close(Duration::ZERO);
    println!("publisher: {} published, {} acknowledged", totals.published, totals.counts.succeeded);
    booking.join().expect("the subscriber panicked")
}

/// Books orders until the publisher closes, and returns what is in the books.
fn book(mut subscriber: Subscriber) -> Result<String, Failure> {
    let folder = tempfile::tempdir()?;
    let mut store = Store::open(folder.path().join("orders.db"))?;
    store.connection().execute("CREATE TABLE IF NOT EXISTS orders (item TEXT)", ())?;
    let owner = Owner::new("bookkeeper")?;
    loop {
        let event = match subscriber.recv() {
            Ok(Message::Event(event)) => event,
            Ok(missed) => return Err(format!("orders were missed: {missed:?}").into()),
            Err(RecvError::Cut(Reason::Shutdown)) => break,
            Err(_) => {
                subscriber.reconnect()?;
                continue;
            }
        };
        let item = str::from_utf8(&event.payload)?;
        let operation = subscriber.cursor().operation_id(&event);
        let outcome = store.apply(&operation, &owner, REPLAY, now_ms(), |database| {
            database.execute("INSERT INTO orders VALUES (?1)", [item])?;
            Ok(None)
        })?;
        match outcome {
            Once::Applied(_) if item == "salt" => {
                println!("subscriber: booked {item}, and lost the connection before the ACK");
                subscriber.reconnect()?;
                continue;
            }
            Once::Applied(_) => println!("subscriber: booked {item}"),
            Once::Replayed(_) => println!("subscriber: {item} came again, and is booked already"),
            other => return Err(format!("{item} could not be booked: {other:?}").into()),
        }
        subscriber.ack(event.seq)?;
    }
    let all = "SELECT group_concat(item, ' ' ORDER BY rowid) FROM orders";
    Ok(store.connection().query_one(all, (), |row| row.get(0))?)
}

#[test]
fn each_order_is_booked_once() {
    assert_eq!(run().unwrap(), ORDERS.join(" "));
}
