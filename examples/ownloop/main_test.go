package main

func Example() {
	main()
	// Output:
	// deploy {"target":"staging"}: failed=false
	// deploy {"target":"production"}: failed=true
	// answer: Staging is live. Production needs your approval.
	// remembered: Release it. Always deploy to staging first.
}
