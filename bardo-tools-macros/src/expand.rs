//! Generates a tool's `ToolDef`, its handler and its entry in `ALL_TOOL_DEFS`.
//!
//! Each of the author's types meets a trait bound in exactly one place, a constant that carries the
//! type's span. The rest of the code uses those constants without bounds, so one mistake gives one
//! error, at the type.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::attr::{Deprecated, Keys, Optional, Write};
use crate::signature::{Param, Signature};

pub(crate) fn definition(keys: &Keys, signature: &Signature) -> TokenStream {
    let params: Vec<Ident> =
        (0..signature.params.len()).map(|index| format_ident!("__PARAM_{index}")).collect();
    let param_consts = params.iter().zip(&signature.params).map(|(id, p)| param_const(id, p));
    let returns_const = returns_const(keys.write, signature);
    let handler = handler(signature, &params);
    let tool_def = tool_def(keys, signature);
    let slice = keys.optional.slice.as_ref();
    let slice = slice.map_or_else(|| quote!(__bardo::ALL_TOOL_DEFS), ToTokens::to_token_stream);
    quote! {
        const _: () = {
            use ::bardo_tools::__private as __bardo;

            #(#param_consts)*
            const __PARAMS: &[__bardo::ParamDef] = &[#(#params.def),*];
            #returns_const
            #handler
            static __SCHEMAS: __bardo::SchemaCache = __bardo::SchemaCache::new();

            #[__bardo::linkme::distributed_slice(#slice)]
            #[linkme(crate = __bardo::linkme)]
            static __TOOL: __bardo::ToolDef = #tool_def;
        };
    }
}

fn param_const(id: &Ident, Param { name, description, ty, default }: &Param) -> TokenStream {
    let default = option(default.as_ref().map(|value| quote!(|| __bardo::json!(#value))));
    quote! {
        const #id: __bardo::Param<#ty> = __bardo::param::<#ty>(#name, #description, #default);
    }
}

fn returns_const(write: Write, Signature { result, .. }: &Signature) -> TokenStream {
    let inner = quote_spanned!(result.span()=> _);
    let constructor = match write {
        Write::No | Write::Local => quote!(returns_value::<#result, #inner>),
        Write::OnChain => quote!(returns_plan::<#result>),
    };
    quote! {
        const __RETURNS: __bardo::Returns<#result> = __bardo::#constructor();
    }
}

fn handler(Signature { ident, context, .. }: &Signature, params: &[Ident]) -> TokenStream {
    // Mixed-site names cannot shadow the tool's function, whatever it is called.
    let local = |name: &str| Ident::new(name, Span::mixed_site());
    let (ctx, arguments) = (local("ctx"), local("arguments"));
    let values: Vec<Ident> = (0..params.len()).map(|index| local(&format!("v{index}"))).collect();
    let ctx_at_type = Ident::new("ctx", Span::mixed_site().located_at(context.span()));
    let run = quote_spanned! {ident.span()=>
        __RETURNS.run(#ident(#ctx_at_type, #(#values),*))
    };
    quote! {
        fn __handler(
            #ctx: &__bardo::ToolContext,
            #arguments: __bardo::Value,
        ) -> __bardo::Result<__bardo::Running<'_>> {
            let [#(#values),*] = __bardo::by_position(#arguments, __PARAMS)?;
            #(let #values = #params.decode(#values)?;)*
            __bardo::Result::Ok(#run)
        }
    }
}

fn tool_def(keys: &Keys, Signature { ident, description, .. }: &Signature) -> TokenStream {
    let Optional {
        example,
        keywords,
        public,
        feedback,
        price,
        exit,
        risk,
        timeout,
        deprecated,
        ..
    } = &keys.optional;
    let name = ident.unraw().to_string();
    let category = &keys.category;
    let write = match keys.write {
        Write::No => quote!(No),
        Write::Local => quote!(Local),
        Write::OnChain => quote!(OnChain),
    };
    let [public, feedback, exit] = [public, feedback, exit].map(Option::is_some);
    let price = option(price.as_ref().map(|class| quote!(__bardo::PriceClass::#class)));
    let risk = option(risk.as_ref().map(|risk| quote!(__bardo::Risk::#risk)));
    let timeout = option(timeout.as_ref().map(|s| quote!(::core::time::Duration::from_secs(#s))));
    let deprecation = option(deprecated.as_ref().map(
        |Deprecated { sunset, note }| quote!(__bardo::Deprecation { sunset: #sunset, note: #note }),
    ));
    quote! {
        __bardo::ToolDef {
            name: #name,
            description: #description,
            category: __bardo::Category::#category,
            write: __bardo::Write::#write,
            risk: #risk,
            exit: #exit,
            public: #public,
            feedback: #feedback,
            deprecation: #deprecation,
            keywords: &[#(#keywords),*],
            timeout: #timeout,
            params: __PARAMS,
            module: ::core::module_path!(),
            __generated: __bardo::Generated {
                price: #price,
                example: || __bardo::json!({ #example }),
                output_schema: __RETURNS.schema,
                schemas: &__SCHEMAS,
                handler: __handler,
            },
        }
    }
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
