use object::Object;

/// An [`Object`] that a worker can find by name.
#[derive(Clone)]
pub struct NamedObject {
    /// Its name, which no other object, program or subject has.
    pub name: String,
    /// Lists its calls. This makes no object yet.
    pub define: fn() -> Object,
}
