// Pulumi's own kubernetes plugin. Its upstream main embeds two generated schemas, which only code generators read.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

func main() {
	provider.Serve("kubernetes", "4.24.0", []byte("{}"), []byte("{}"))
}
