// Package docs holds the manual, and the tests that keep it true: its commands run, and packages
// import only what the architecture allows.
package docs
