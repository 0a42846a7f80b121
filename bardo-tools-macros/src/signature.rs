//! Reads a tool's name, description, parameters and result type from its function.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, FnArg, Ident, ItemFn, Pat, PatType, ReturnType, Type};

use crate::doc::doc_text;
use crate::errors::Errors;
use crate::param::{Param, has_impl_trait, is_marker};

/// The longest tool name that the model providers' APIs accept.
const MAX_NAME_LEN: usize = 64;

pub(crate) struct Signature {
    pub(crate) ident: Ident,
    pub(crate) description: String,
    pub(crate) context: Type,
    pub(crate) params: Vec<Param>,
    pub(crate) result: Type,
}

/// Reads the signature, and removes the parameter attributes that Rust would reject.
pub(crate) fn take(function: &mut ItemFn, errors: &mut Errors) -> Option<Signature> {
    check_shape(&function.sig, errors);
    let ident = function.sig.ident.clone();
    let description = doc_text(&function.attrs).unwrap_or_else(|| {
        errors.at(&ident, "a tool needs a doc comment: it tells a model what the tool is for");
        String::new()
    });

    let mut inputs = function.sig.inputs.iter_mut().peekable();
    let context = errors.keep(context(inputs.next_if(|input| !is_parameter(input)), &ident));
    let params = inputs
        .filter_map(|input| match input {
            FnArg::Typed(param) => take_param(param, errors),
            FnArg::Receiver(_) => None,
        })
        .collect();

    let ReturnType::Type(_, result) = &function.sig.output else {
        errors.at(&ident, "a tool must return a `Result`");
        return None;
    };
    if has_impl_trait(result.to_token_stream()) {
        errors.at(result, "a tool's result needs a named type, whose schema is published");
    }
    Some(Signature { ident, description, context: context?, params, result: (**result).clone() })
}

fn check_shape(sig: &syn::Signature, errors: &mut Errors) {
    if sig.asyncness.is_none() {
        errors.at(sig.fn_token, "a tool must be an `async fn`");
    }
    if let syn::Safety::Unsafe(keyword) = sig.safety {
        errors.at(keyword, "a tool cannot be `unsafe`: any caller may pass any arguments");
    }
    if !sig.generics.params.is_empty() {
        errors.at(&sig.generics, "a tool cannot be generic: it has one schema");
    }
    let name = sig.ident.unraw().to_string();
    let portable = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if name.len() > MAX_NAME_LEN || !name.chars().all(portable) {
        errors.at(&sig.ident, format!("a tool's name is up to {MAX_NAME_LEN} of a-z, 0-9 and _"));
    }
}

/// A first argument with a parameter's attributes is one, and the context has been left out.
fn is_parameter(input: &FnArg) -> bool {
    matches!(input, FnArg::Typed(arg) if arg.attrs.iter().any(|attr| is_doc(attr) || is_marker(attr)))
}

/// Only the shape is judged here; the compiler checks the type, whatever it is imported as.
fn context(first: Option<&mut FnArg>, tool: &Ident) -> syn::Result<Type> {
    const EXPECTED: &str = "a tool's first argument must be `ctx: &ToolContext`";
    let Some(FnArg::Typed(first)) = first else {
        return Err(syn::Error::new_spanned(tool, EXPECTED));
    };
    match &*first.ty {
        Type::Reference(reference) if reference.mutability.is_none() => {
            Ok((*reference.elem).clone())
        }
        other => Err(syn::Error::new_spanned(other, EXPECTED)),
    }
}

fn take_param(param: &mut PatType, errors: &mut Errors) -> Option<Param> {
    let attrs: Vec<_> =
        param.attrs.extract_if(.., |attr| is_doc(attr) || is_marker(attr)).collect();
    let Pat::Ident(binding) = &*param.pat else {
        errors.at(&param.pat, "a tool's parameter needs a plain name, which callers use");
        return None;
    };
    let param = Param::read(&binding.ident, &param.ty, &attrs, errors);
    if param.is_group() && doc_text(&attrs).is_some() {
        errors
            .at(&binding.ident, "no model reads this doc comment: a group's fields have their own");
    }
    Some(param)
}

fn is_doc(attr: &Attribute) -> bool {
    attr.path().is_ident("doc")
}
