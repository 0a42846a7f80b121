//! Expands `#[parameters]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Fields, ItemStruct};

use crate::errors::Errors;
use crate::expand::{ParamList, local};
use crate::param::{Param, is_marker};

pub(crate) fn expand(mut item: ItemStruct) -> TokenStream {
    let mut errors = Errors::default();
    if !matches!(item.fields, Fields::Named(_)) {
        errors.at(&item.ident, "a group of parameters needs named fields, which callers use");
    }
    if !item.generics.params.is_empty() {
        errors.at(&item.generics, "a group of parameters cannot be generic: it has one schema");
    }
    let mut params = Vec::new();
    for field in &mut item.fields {
        if let Some(name) = &field.ident {
            params.push(Param::read(name, &field.ty, &field.attrs, &mut errors));
        }
        field.attrs.retain(|attr| !is_marker(attr));
    }

    let group = if errors.is_empty() { group_impl(&item, &params) } else { errors.into_tokens() };
    quote! {
        #[derive(::core::fmt::Debug)]
        #item
        #group
    }
}

fn group_impl(item: &ItemStruct, params: &[Param]) -> TokenStream {
    let (ident, fields, slots) = (&item.ident, item.fields.members(), local("slots"));
    let ParamList { consts, values } = ParamList::new(params, &slots);
    quote! {
        const _: () = {
            use ::bardo_tools::__private as __bardo;

            #consts

            impl __bardo::Group for #ident {
                const PARAMS: &'static [__bardo::ParamDef] = __PARAMS;

                fn decode(#slots: &mut __bardo::Slots<'_>) -> __bardo::Result<Self> {
                    __bardo::Result::Ok(Self { #(#fields: #values),* })
                }
            }
        };
    }
}
