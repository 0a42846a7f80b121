//! Reads one parameter: an argument of a tool, or a field of a group.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, Type};

use crate::doc::doc_text;
use crate::errors::Errors;

pub(crate) struct Param {
    pub(crate) ty: Type,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    /// One JSON argument. Without a description, it takes its type's.
    Single { name: String, description: Option<String>, default: Option<TokenStream> },
    /// A `#[parameters]` struct, each of whose fields is a parameter.
    Group,
}

impl Param {
    pub(crate) fn read(name: &Ident, ty: &Type, attrs: &[Attribute], errors: &mut Errors) -> Self {
        if matches!(ty, Type::Reference(_)) || has_impl_trait(ty.to_token_stream()) {
            errors.at(ty, "a tool's parameter needs an owned, named type, such as `String`");
        }
        let named = |name| attrs.iter().filter(move |attr| attr.path().is_ident(name));
        let mut defaults = named("default");
        let kind = if let Some(flatten) = named("flatten").next() {
            errors.keep(flatten.meta.require_path_only());
            if let Some(default) = defaults.next() {
                errors.at(default, "a group has no default: put one on each of its fields");
            }
            Kind::Group
        } else {
            let default = defaults.next().and_then(|attr| errors.keep(attr.parse_args()));
            if let Some(second) = defaults.next() {
                errors.at(second, "a parameter has one default");
            }
            Kind::Single { name: name.unraw().to_string(), description: doc_text(attrs), default }
        };
        Self { ty: ty.clone(), kind }
    }

    pub(crate) fn is_group(&self) -> bool {
        matches!(self.kind, Kind::Group)
    }
}

/// Whether only these macros know the attribute, so that it must not reach the compiler.
pub(crate) fn is_marker(attr: &Attribute) -> bool {
    attr.path().is_ident("default") || attr.path().is_ident("flatten")
}

pub(crate) fn has_impl_trait(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == "impl",
        TokenTree::Group(group) => has_impl_trait(group.stream()),
        _ => false,
    })
}
