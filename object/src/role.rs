//! The typed builder through which a user lists an object's calls.

use std::borrow::Cow;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::pin::pin;
use std::task::Poll;

use crate::arguments::{MOST_ARGUMENTS, Numbers};
use crate::definition::{CallDef, Create, Handle, RoleDef, Run, Style};
use crate::model::{Expected, Phase, State};
use crate::{Arguments, Call, Caller, Guard, Hold, Model, Object};

/// What every closure of an adapter must be. One that captures nothing is.
pub trait Shareable: Send + Sync + 'static {}

impl<F: Send + Sync + 'static> Shareable for F {}

/// One kind of handle `H` to an object, with the calls that it offers and what each does to the
/// model `M`.
///
/// Each call is given twice: on the object, then on the model. Both return the same type, and two
/// results are equal if their `Debug` texts are.
pub struct Role<H, M> {
    def: RoleDef,
    /// Held by the first role alone.
    origin: Option<(Create, State)>,
    types: PhantomData<fn(H, M)>,
}

fn typed<H: 'static>(handle: &mut Option<Handle>) -> &mut H {
    let handle = handle.as_mut().expect("a plan makes no call on a dropped handle");
    handle.downcast_mut().expect("the roles of an object come from one `Role::pair`")
}

impl<H: Send + 'static, M: Model> Role<H, M> {
    /// An object whose handles are all alike, such as an `Arc` of it. `create` makes a new object
    /// in the state that `model` is in, and each thread gets a clone.
    pub fn shared(create: impl Fn() -> H + Shareable, model: M) -> Self
    where
        H: Clone,
    {
        let create: Create = Box::new(move || [Some(Box::new(create())), None]);
        let mut role = Self::new("h", Some((create, State::new(model))));
        role.cloneable(H::clone);
        role
    }

    /// An object with two kinds of handle, such as an owner and a thief. Each role has one handle
    /// unless it is made [`cloneable`](Self::cloneable). Return both, in this order.
    pub fn pair<G: Send + 'static>(
        [first, second]: [&'static str; 2],
        create: impl Fn() -> (H, G) + Shareable,
        model: M,
    ) -> (Self, Role<G, M>) {
        let create: Create = Box::new(move || {
            let (first, second) = create();
            [Some(Box::new(first)), Some(Box::new(second))]
        });
        (Self::new(first, Some((create, State::new(model)))), Role::new(second, None))
    }

    fn new(name: &'static str, origin: Option<(Create, State)>) -> Self {
        let def = RoleDef { name, clone: None, on_clone: None, calls: Vec::new() };
        Self { def, origin, types: PhantomData }
    }

    /// The model of a new object, for the first role.
    pub(crate) fn model(&self) -> &M {
        self.origin.as_ref().expect(BOTH_ROLES).1.get()
    }

    /// Lets several threads have this role. The clones are made before any call.
    pub fn cloneable(&mut self, clone: impl Fn(&H) -> H + Shareable) -> &mut Self {
        self.def.clone = Some(Box::new(move |handle| {
            Box::new(clone(handle.downcast_ref().expect("a role's handles are of its type")))
        }));
        self
    }

    /// Tells a model that counts its handles of each clone.
    pub fn on_clone(&mut self, model: impl Fn(&mut M) + Shareable) -> &mut Self {
        self.def.on_clone = Some(Box::new(move |state| model(state.get_mut())));
        self
    }

    /// Lets a thread drop its handle while others make calls. `model` gets the handle's number.
    pub fn droppable(&mut self, model: impl Fn(&mut M, usize) + Shareable) -> &mut Self {
        let run: Run = Box::new(|handle, _, frame| frame.call(|| drop(handle.take())));
        let model = move |state: &mut M, caller| Poll::Ready(Expected::of(&model(state, caller)));
        self.add("drop", Caller, Style::Immediate, run, model).is_last = true;
        self
    }

    /// Adds a call that returns without waiting for another call to be made.
    pub fn call<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        object: impl Fn(&mut H, A::Value) -> R + Shareable,
        model: impl Fn(&mut M, A::Value) -> R + Shareable,
    ) -> Call<'_, M, A, R> {
        let mut call = self.blocking(name, arguments, object, move |state, value| {
            Poll::Ready(model(state, value))
        });
        call.def().style = Style::Immediate;
        call
    }

    /// Adds a call that may block. The model returns `Pending` in the states in which it must.
    pub fn blocking<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        object: impl Fn(&mut H, A::Value) -> R + Shareable,
        model: impl Fn(&mut M, A::Value) -> Poll<R> + Shareable,
    ) -> Call<'_, M, A, R> {
        let source = arguments.clone();
        let run: Run = Box::new(move |handle, mut numbers, frame| {
            let value = source.value(&mut numbers);
            frame.call(|| object(typed(handle), value));
        });
        self.add_call(name, arguments, Style::Blocking, run, model)
    }

    /// Adds an `async` call. Scenarios await it, cancel it, and move it to another waker.
    pub fn future<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        object: impl AsyncFn(&mut H, A::Value) -> R + Shareable,
        model: impl Fn(&mut M, A::Value) -> Poll<R> + Shareable,
    ) -> Call<'_, M, A, R> {
        let source = arguments.clone();
        let run: Run = Box::new(move |handle, mut numbers, frame| {
            let value = source.value(&mut numbers);
            frame.drive(pin!(async { frame.finish(&object(typed(handle), value).await) }));
        });
        self.add_call(name, arguments, Style::Future, run, model)
    }

    /// Adds a call that may block until it gives a guard.
    ///
    /// While it has the guard, `object` shows what the guard protects to [`Hold::with`]; when it
    /// returns, the guard is released. `acquire` gives that same thing, or `None` for no guard.
    pub fn guard<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        object: impl Fn(&mut H, A::Value, Hold<'_, R>) + Shareable,
        acquire: impl Fn(&mut M, A::Value) -> Poll<Option<R>> + Shareable,
        release: impl Fn(&mut M, A::Value) + Shareable,
    ) -> Guard<'_, M, A, R> {
        let source = arguments.clone();
        let run: Run = Box::new(move |handle, mut numbers, frame| {
            let value = source.value(&mut numbers);
            frame.start();
            object(typed(handle), value, Hold::new(&|protected| frame.hold(protected)));
        });
        self.add_guard(name, arguments, Style::Blocking, run, acquire, release)
    }

    /// As [`guard`](Self::guard), for a call that does not wait.
    pub fn try_guard<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        object: impl Fn(&mut H, A::Value, Hold<'_, R>) + Shareable,
        acquire: impl Fn(&mut M, A::Value) -> Option<R> + Shareable,
        release: impl Fn(&mut M, A::Value) + Shareable,
    ) -> Guard<'_, M, A, R> {
        let acquire = move |state: &mut M, value| Poll::Ready(acquire(state, value));
        let mut guard = self.guard(name, arguments, object, acquire, release);
        guard.def().style = Style::Immediate;
        guard
    }

    /// As [`guard`](Self::guard), for an `async` call.
    pub fn future_guard<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        object: impl AsyncFn(&mut H, A::Value, Hold<'_, R>) + Shareable,
        acquire: impl Fn(&mut M, A::Value) -> Poll<Option<R>> + Shareable,
        release: impl Fn(&mut M, A::Value) + Shareable,
    ) -> Guard<'_, M, A, R> {
        let source = arguments.clone();
        let run: Run = Box::new(move |handle, mut numbers, frame| {
            let value = source.value(&mut numbers);
            let hold = |protected: &dyn Debug| frame.hold(protected);
            frame.drive(pin!(object(typed(handle), value, Hold::new(&hold))));
        });
        self.add_guard(name, arguments, Style::Future, run, acquire, release)
    }

    fn add_call<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        style: Style,
        run: Run,
        model: impl Fn(&mut M, A::Value) -> Poll<R> + Shareable,
    ) -> Call<'_, M, A, R> {
        let model = move |state: &mut M, value| model(state, value).map(|it| Expected::of(&it));
        let def = self.add(name, arguments.clone(), style, run, model);
        Call::new(def, arguments, |result| Expected::of(&result))
    }

    fn add_guard<A: Arguments, R: Debug>(
        &mut self,
        name: &'static str,
        arguments: A,
        style: Style,
        run: Run,
        acquire: impl Fn(&mut M, A::Value) -> Poll<Option<R>> + Shareable,
        release: impl Fn(&mut M, A::Value) + Shareable,
    ) -> Guard<'_, M, A, R> {
        let acquire = move |state: &mut M, value| acquire(state, value).map(Expected::guard);
        let release = move |state: &mut M, value| Poll::Ready(Expected::of(&release(state, value)));
        let def = self.add(name, arguments.clone(), style, run, acquire);
        def.phases.push(Phase::new("release", erase(arguments.clone(), release)));
        Call::new(def, arguments, Expected::guard)
    }

    fn add<A: Arguments>(
        &mut self,
        name: &'static str,
        arguments: A,
        style: Style,
        run: Run,
        model: impl Fn(&mut M, A::Value) -> Poll<Expected> + Shareable,
    ) -> &mut CallDef {
        let mut domains = Vec::new();
        arguments.domains(&mut domains);
        assert!(domains.len() <= MOST_ARGUMENTS, "'{name}' has over {MOST_ARGUMENTS} arguments");
        let phases = vec![Phase::new("", erase(arguments.clone(), model))];
        let show_arguments = Box::new(move |mut numbers: Numbers| {
            let mut texts = Vec::new();
            arguments.show(&mut numbers, &mut texts);
            texts.join(", ")
        });
        let name = self.def.unused_name(name);
        self.def.calls.push_mut(CallDef {
            name,
            domains,
            show_arguments,
            run,
            phases,
            style,
            is_last: false,
            allows_calls_while_held: false,
            on_cancel: None,
            may_finish_when_cancelled: false,
        })
    }
}

/// A function of a model and a call's arguments, as one of a [`State`] and numbers.
pub(crate) fn erase<M: Model, A: Arguments, R>(
    arguments: A,
    model: impl Fn(&mut M, A::Value) -> R + Shareable,
) -> crate::model::Apply<R> {
    Box::new(move |state, mut numbers| model(state.get_mut(), arguments.value(&mut numbers)))
}

impl RoleDef {
    /// The second call named `pop` is `pop_2`.
    fn unused_name(&self, name: &'static str) -> Cow<'static, str> {
        let numbered = (2..).map(|number| Cow::Owned(format!("{name}_{number}")));
        let mut names = std::iter::once(Cow::Borrowed(name)).chain(numbered);
        names.find(|name| self.calls.iter().all(|call| call.name != *name)).unwrap_or_default()
    }
}

const BOTH_ROLES: &str = "return both roles of a `Role::pair`, in the order in which it gave them";

impl<H, M> From<Role<H, M>> for Object {
    fn from(role: Role<H, M>) -> Self {
        let (create, model) = role.origin.expect(BOTH_ROLES);
        Self::new(create, model, vec![role.def])
    }
}

impl<H, G, M> From<(Role<H, M>, Role<G, M>)> for Object {
    fn from((first, second): (Role<H, M>, Role<G, M>)) -> Self {
        assert!(second.origin.is_none(), "{BOTH_ROLES}");
        let mut object = Self::from(first);
        object.roles.push(second.def);
        object
    }
}
