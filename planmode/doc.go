// Package planmode makes an agent plan before it acts. While a session plans,
// only read-only tools run, and every other call becomes a step that a person
// reviews. Once the plan is approved, those steps run without further questions.
//
// A plan starts with [Manager.Enter] and gets its steps from refused calls, from
// [Manager.Generate] or from [Manager.AddStep]. [Manager.Approve] names the
// revision that the person saw. Then either [Manager.Execute] calls the steps'
// tools itself, or a model does so between [Manager.BeginTurn] and
// [Manager.EndTurn].
//
// An agent loop puts every tool call through [Manager.Check], after any hook has
// changed its arguments and before the approval gate:
//
//	d, err := plans.Check(ctx, planmode.Call{SessionID: id, ToolCall: call, Spec: &tool.ToolSpec})
//	if err != nil {
//		return call.Fail(err.Error())
//	}
//	switch d.Verdict {
//	case planmode.VerdictPass:
//		return askAndRun(ctx, tool, call)
//	case planmode.VerdictApproved:
//		if err := plans.Start(ctx, d); err != nil {
//			return call.Fail(err.Error())
//		}
//		result := tool.Run(ctx, call)
//		report(plans.Settle(ctx, d, result))
//		return result
//	default:
//		return call.Fail(d.Reason)
//	}
//
// A session's plan is one record, changed by compare-and-swap, so any process
// that shares the store can approve, pause or continue it.
package planmode
