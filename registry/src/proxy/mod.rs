//! Chooses the proxy for a request, from `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`.
//!
//! Each of these environment variables is also read in lower case. If both spellings are set, the
//! lower-case variable is used. Nothing here uses the network. This module needs the cargo feature
//! `proxy`.
//!
//! ```
//! use jarvis_registry::{Environment, proxy};
//!
//! let environment = Environment::from_iter([
//!     ("HTTPS_PROXY", "proxy.example:8080"),
//!     ("NO_PROXY", "internal.example"),
//! ]);
//! let outside = proxy::choose(&environment, "https://api.example/v1")?;
//! assert_eq!(outside.proxy.unwrap().expose(), "http://proxy.example:8080");
//!
//! let inside = proxy::choose(&environment, "https://wiki.internal.example")?;
//! assert!(inside.proxy.is_none());
//! # Ok::<(), jarvis_registry::Diagnostic>(())
//! ```
//!
//! `socks://` means `socks5://`, a plain `host:port` is http, and a path is ignored. `NO_PROXY`
//! takes `*`, ports, CIDR ranges, and `x`, `.x` or `*.x` for x and its subdomains.

mod bypass;
mod check;
mod children;
mod choice;
mod variables;

pub use self::check::check;
pub use self::children::{node_variables, other_variables};
pub use self::choice::{Choice, Reason, choose};
