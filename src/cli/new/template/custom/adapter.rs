use std::sync::Arc;
use std::task::Poll;

use qverify::object::{Object, Role};

// Each call has a name, its arguments, the call on the object, and the same on the model: here a u32.
pub fn custom() -> impl Into<Object> {
    let mut account = Role::shared(Arc::<my_object::Account>::default, 0);
    account.call("balance", (), |real, ()| real.balance(), |model, ()| *model);
    account.call("deposit", 1..=2, |real, sum| real.deposit(sum), |model, sum| *model += sum);
    account.blocking(
        "withdraw",
        1..=2,
        |real, sum| real.withdraw(sum),
        |model, sum| {
            if *model < sum {
                return Poll::Pending;
            }
            *model -= sum;
            Poll::Ready(())
        },
    );
    account
}
