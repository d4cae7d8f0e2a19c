package api

import (
	"net/http"
)

const healthPath = "/v1/health"

func (s *Server) socketRoutes() map[string]route {
	plans := s.h.Plans()
	return map[string]route{
		"sessions.create":     {brief, takes(s.createSession)},
		"sessions.list":       {brief, takes(s.listSessions)},
		"sessions.show":       {brief, onID(s.showSession)},
		"sessions.park":       {brief, onSession(parkSession)},
		"sessions.unpark":     {brief, onSession(unparkSession)},
		"sessions.end":        {brief, onSession(endSession)},
		"sessions.interrupt":  {brief, onSession(interruptSession)},
		"sessions.policy.get": {brief, onID(s.getPolicy)},
		"sessions.policy.set": {brief, onID(s.setPolicy)},
		"sessions.subscribe":  {streaming, s.subscribeSessions},
		"sessions.send":       {streaming, onSession(sendText)},
		"stream.run":          {streaming, takes(s.runPrompt)},

		"approval.list":   {brief, takes(s.listApprovals)},
		"approval.answer": {brief, takes(s.answerApproval)},

		"memory.store":       {brief, takes(s.storeMemory)},
		"memory.recall":      {brief, takes(s.recallMemories)},
		"memory.delete":      {brief, takes(s.deleteMemory)},
		"memory.consolidate": {brief, onSession(consolidateSession)},

		"beta.list":    {brief, takes(s.listFlags)},
		"beta.enable":  {brief, switchFlag(s.h.Flags().Enable, true)},
		"beta.disable": {brief, switchFlag(s.h.Flags().Disable, false)},

		"usage.session": {brief, onID(s.sessionUsage)},
		"usage.global":  {brief, takes(s.globalUsage)},

		"plan.enter":          {brief, onSession(s.enterPlan)},
		"plan.exit":           {brief, onPlan(plans.Exit)},
		"plan.isActive":       {brief, onSession(s.planIsActive)},
		"plan.generate":       {lengthy, onSession(generatePlan)},
		"plan.get":            {brief, onPlan(plans.Get)},
		"plan.approve":        {brief, approvePlan(false)},
		"plan.approvePartial": {brief, approvePlan(true)},
		"plan.reject":         {brief, onSession(rejectPlan)},
		"plan.modify":         {brief, onSession(s.modifyPlan)},
		"plan.execute":        {streaming, onSession(s.executePlan)},
		"plan.executeStep":    {streaming, onSession(s.executePlanStep)},
		"plan.pause":          {brief, onPlan(plans.Pause)},
		"plan.resume":         {brief, onPlan(plans.Resume)},
		"plan.history":        {brief, onSession(s.planHistory)},
		"plan.run":            {streaming, onSession(s.runPlan)},
		"plan.revise":         {streaming, onSession(s.revisePlan)},
	}
}

func (s *Server) httpRoutes() *http.ServeMux {
	const get, post, patch = http.MethodGet, http.MethodPost, http.MethodPatch
	mux := http.NewServeMux()
	mux.HandleFunc("/", s.notFound)
	for pattern, handlers := range map[string]methods{
		"/{$}":                     {get: s.serveSocket},
		healthPath:                 {get: s.health},
		"/v1/sessions/{id}/events": {get: s.serveEvents},

		"/v1/threads/{id}":              {get: s.onThread(getThread), patch: s.onThread(patchThread)},
		"/v1/threads/{id}/undo":         {post: s.onThread(undo)},
		"/v1/threads/{id}/patch-undo":   {post: s.onThread(patchUndo)},
		"/v1/threads/{id}/retry":        {post: s.onThread(s.retry)},
		"/v1/threads/{id}/fork-at-turn": {post: s.onThread(forkAtTurn)},
		"/v1/threads/{id}/file-revert":  {post: s.onThread(s.revertFile)},

		"/v1/threads/{id}/turns/{turn}/calls/{call}/changes": {get: s.onThread(callChanges)},

		"/v1/snapshots":              {get: s.endpoint(s.listSnapshots)},
		"/v1/snapshots/{id}/restore": {post: s.endpoint(s.restoreSnapshot)},
	} {
		mux.Handle(pattern, s.byMethod(handlers))
	}
	return mux
}
