//! Reads a tool's name, description, parameters and result type from its function.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, Pat, PatType, ReturnType, Type};

use crate::errors::Errors;

/// The longest tool name that the model providers' APIs accept.
const MAX_NAME_LEN: usize = 64;

pub(crate) struct Signature {
    pub(crate) ident: Ident,
    pub(crate) description: String,
    pub(crate) context: Type,
    pub(crate) params: Vec<Param>,
    pub(crate) result: Type,
}

pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) ty: Type,
    pub(crate) default: Option<TokenStream>,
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
    let context = errors.keep(context(inputs.next_if(|input| !is_documented(input)), &ident));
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

/// A first argument with a doc comment is a parameter, and the context has been left out.
fn is_documented(input: &FnArg) -> bool {
    matches!(input, FnArg::Typed(arg) if doc_text(&arg.attrs).is_some())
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

fn has_impl_trait(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == "impl",
        TokenTree::Group(group) => has_impl_trait(group.stream()),
        _ => false,
    })
}

fn take_param(param: &mut PatType, errors: &mut Errors) -> Option<Param> {
    let description = doc_text(&param.attrs);
    let mut defaults = param.attrs.iter().filter(|attr| attr.path().is_ident("default"));
    let default = defaults.next().and_then(|attr| errors.keep(attr.parse_args()));
    if let Some(second) = defaults.next() {
        errors.at(second, "a parameter has one default");
    }
    param.attrs.retain(|attr| !attr.path().is_ident("doc") && !attr.path().is_ident("default"));

    let Pat::Ident(binding) = &*param.pat else {
        errors.at(&param.pat, "a tool's parameter needs a plain name, which callers use");
        return None;
    };
    if matches!(*param.ty, Type::Reference(_)) || has_impl_trait(param.ty.to_token_stream()) {
        errors.at(&param.ty, "a tool's parameter needs an owned, named type, such as `String`");
    }
    let name = binding.ident.unraw().to_string();
    let Some(description) = description else {
        let message = format!("`{name}` needs a doc comment: it tells a model what to pass");
        errors.at(&binding.ident, message);
        return None;
    };
    Some(Param { name, description, ty: (*param.ty).clone(), default })
}

/// The doc comment with its lines unwrapped and its paragraphs and list items kept, unless it is empty.
fn doc_text(attrs: &[Attribute]) -> Option<String> {
    let lines: Vec<String> = attrs
        .iter()
        .filter(|attr| attr.path().is_ident("doc"))
        .filter_map(|attr| match &attr.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        })
        .collect();
    let paragraphs: Vec<String> =
        lines.split(String::is_empty).filter(|p| !p.is_empty()).map(unwrap_lines).collect();
    (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"))
}

fn unwrap_lines(paragraph: &[String]) -> String {
    let joint =
        |line: &str| if line.starts_with("- ") || line.starts_with("* ") { "\n" } else { " " };
    paragraph.iter().flat_map(|line| [joint(line), line]).skip(1).collect()
}
