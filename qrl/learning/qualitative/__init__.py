"""The learner that knows a task's shape, pools what similar states show, and replans."""
