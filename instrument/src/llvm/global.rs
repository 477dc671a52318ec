//! The values that are functions and variables.

use super::value::{FUNCTION, attribute, file_of};
use super::{Block, Context, Linkage, Type, Value, api, c_text, text_of};

impl Value {
    pub(crate) fn is_declaration(self) -> bool {
        api::IsDeclaration(self) != 0
    }

    pub(crate) fn has_linkage(self, linkage: Linkage) -> bool {
        api::GetLinkage(self) == linkage as u32
    }

    pub(crate) fn set_linkage(self, linkage: Linkage) {
        api::SetLinkage(self, linkage as u32);
    }

    /// Makes it one that only this shared object can see.
    pub(crate) fn hide(self) {
        api::SetLinkage(self, Linkage::External as u32);
        api::SetVisibility(self, 1);
    }

    pub(crate) fn internalise(self) {
        api::SetLinkage(self, Linkage::Internal as u32);
        if self.is_function() || self.is_variable() {
            api::SetComdat(self, std::ptr::null_mut());
        }
    }

    pub(crate) fn content_type(self) -> Type {
        api::GlobalGetValueType(self)
    }

    pub(crate) fn is_read_only(self) -> bool {
        self.is_variable() && api::IsGlobalConstant(self) != 0
    }

    pub(crate) fn is_thread_local(self) -> bool {
        api::IsThreadLocal(self) != 0
    }

    pub(crate) fn section(self) -> String {
        text_of(api::GetSection(self))
    }

    /// Puts a variable in a section of ordinary data.
    pub(crate) fn move_to(self, section: &str) {
        api::SetSection(self, c_text(section).as_ptr());
        api::SetThreadLocal(self, 0);
    }

    pub(crate) fn blocks(self) -> impl Iterator<Item = Block> {
        std::iter::successors(api::GetFirstBasicBlock(self), |&it| api::GetNextBasicBlock(it))
    }

    pub(crate) fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    pub(crate) fn source_file(self) -> String {
        let subprogram = api::GetSubprogram(self);
        if subprogram.is_null() { String::new() } else { file_of(subprogram) }
    }

    pub(crate) fn has_attribute(self, name: &str) -> bool {
        !api::GetEnumAttributeAtIndex(self, FUNCTION, attribute(name)).is_null()
    }

    pub(crate) fn add_attribute(self, context: Context, name: &str) {
        api::AddAttributeAtIndex(
            self,
            FUNCTION,
            api::CreateEnumAttribute(context.0, attribute(name), 0),
        );
    }

    pub(crate) fn remove_attribute(self, name: &str) {
        api::RemoveEnumAttributeAtIndex(self, FUNCTION, attribute(name));
    }

    pub(crate) fn set_option(self, key: &str, value: &str) {
        api::AddTargetDependentFunctionAttr(self, c_text(key).as_ptr(), c_text(value).as_ptr());
    }
}
