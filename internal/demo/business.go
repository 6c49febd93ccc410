package demo

import "time"

// A process is one kind of flow: the steps that take one entity from its first state to its last.
type process struct {
	flow, group string
	entity      string // the entity's type
	prefix      string // of the entity's ids
	figure      string // the name of the number that the entity carries
	typical     int    // its usual size
	weight      int    // how often a flow starts by itself; 0 when only another flow starts it
	steps       []step
}

// A step is one activity. It is tried again after a failure, up to maxAttempts times.
type step struct {
	activity string
	by       role
	wait     time.Duration // the mean time since the step before
	status   string        // the entity's status afterwards
	adjusts  bool          // whether it changes the entity's figure
	failures int           // per thousand attempts
	errors   []string
	stalls   int      // per thousand: the step is left pending and the flow never ends
	starts   *process // the flow that it sets off
}

// A role is a group of actors: a team of people, or the instances of a service.
type role struct {
	name, kind, prefix string
	size               int
}

const (
	maxAttempts = 3
	service     = "SYSTEM"
)

var (
	customer   = role{"BUYER", "CUSTOMER", "customer", 4000}
	picker     = role{"WAREHOUSE", "EMPLOYEE", "warehouse", 14}
	support    = role{"SUPPORT", "EMPLOYEE", "support", 8}
	accountant = role{"FINANCE", "EMPLOYEE", "finance", 4}
	manager    = role{"MANAGER", "EMPLOYEE", "manager", 3}
	orders     = role{"ORDERS", service, "orders-api", 3}
	billing    = role{"BILLING", service, "billing-worker", 2}
	logistics  = role{"LOGISTICS", service, "carrier-gateway", 2}
	directory  = role{"IDENTITY", service, "directory-sync", 1}
)

var payment = process{
	flow: "PAYMENT", group: "Billing", entity: "Payment", prefix: "PAY", figure: "amount_cents", typical: 18_000,
	steps: []step{
		{activity: "FRAUD_CHECKED", by: billing, wait: time.Second, status: "screened", stalls: 8},
		{activity: "PAYMENT_AUTHORIZED", by: billing, wait: 3 * time.Second, status: "authorized",
			failures: 70, errors: []string{"CARD_DECLINED", "CARD_DECLINED", "GATEWAY_TIMEOUT"}},
		{activity: "PAYMENT_CAPTURED", by: billing, wait: 2 * time.Minute, status: "captured",
			failures: 10, errors: []string{"GATEWAY_TIMEOUT"}},
	},
}

var shipment = process{
	flow: "SHIPMENT", group: "Logistics", entity: "Shipment", prefix: "SHP", figure: "weight_grams", typical: 2400,
	steps: []step{
		{activity: "LABEL_PRINTED", by: logistics, wait: 20 * time.Second, status: "labelled",
			failures: 40, errors: []string{"ADDRESS_INVALID", "CARRIER_UNAVAILABLE"}},
		{activity: "PARCEL_COLLECTED", by: logistics, wait: 2 * time.Hour, status: "in_transit", adjusts: true},
		{activity: "PARCEL_DELIVERED", by: logistics, wait: 9 * time.Hour, status: "delivered",
			failures: 50, errors: []string{"NOBODY_HOME"}, stalls: 20},
	},
}

var payout = process{
	flow: "PAYOUT", group: "Billing", entity: "Payout", prefix: "OUT", figure: "amount_cents", typical: 9000,
	steps: []step{
		{activity: "PAYOUT_RELEASED", by: accountant, wait: 40 * time.Minute, status: "released", stalls: 40},
		{activity: "PAYOUT_SETTLED", by: billing, wait: 3 * time.Hour, status: "settled",
			failures: 30, errors: []string{"ACCOUNT_CLOSED", "GATEWAY_TIMEOUT"}},
	},
}

// processes is the business: a wholesaler that sells, ships, refunds, pays suppliers and grants access.
var processes = []*process{
	{
		flow: "ORDER", group: "Sales", entity: "Order", prefix: "ORD", figure: "amount_cents", typical: 18_000, weight: 60,
		steps: []step{
			{activity: "ORDER_PLACED", by: customer, status: "placed"},
			{activity: "STOCK_RESERVED", by: orders, wait: 2 * time.Second, status: "reserved",
				failures: 30, errors: []string{"OUT_OF_STOCK", "LOCK_TIMEOUT"}},
			{activity: "PAYMENT_REQUESTED", by: orders, wait: time.Second, status: "confirmed", starts: &payment},
			{activity: "ORDER_PACKED", by: picker, wait: 50 * time.Minute, status: "packed", stalls: 15},
			{activity: "SHIPMENT_BOOKED", by: orders, wait: time.Minute, status: "shipped", starts: &shipment},
		},
	},
	{
		flow: "REFUND", group: "Support", entity: "Refund", prefix: "REF", figure: "amount_cents", typical: 9000, weight: 8,
		steps: []step{
			{activity: "REFUND_REQUESTED", by: customer, status: "requested"},
			{activity: "REFUND_REVIEWED", by: support, wait: 45 * time.Minute, status: "reviewed", adjusts: true, stalls: 50},
			{activity: "REFUND_APPROVED", by: manager, wait: time.Hour, status: "approved",
				failures: 60, errors: []string{"OVER_APPROVAL_LIMIT"}, stalls: 40, starts: &payout},
		},
	},
	{
		flow: "SUPPLIER_INVOICE", group: "Purchasing", entity: "Invoice", prefix: "INV", figure: "amount_cents", typical: 420_000, weight: 10,
		steps: []step{
			{activity: "INVOICE_RECEIVED", by: billing, status: "received"},
			{activity: "INVOICE_MATCHED", by: accountant, wait: time.Hour, status: "matched", adjusts: true,
				failures: 120, errors: []string{"QUANTITY_MISMATCH", "NO_PURCHASE_ORDER"}},
			{activity: "INVOICE_APPROVED", by: manager, wait: 3 * time.Hour, status: "approved", stalls: 60, starts: &payout},
		},
	},
	{
		flow: "PRICE_CHANGE", group: "Catalogue", entity: "PriceChange", prefix: "PRC", figure: "price_cents", typical: 4500, weight: 6,
		steps: []step{
			{activity: "PRICE_PROPOSED", by: support, status: "proposed"},
			{activity: "PRICE_APPROVED", by: manager, wait: 30 * time.Minute, status: "approved", adjusts: true, stalls: 50},
			{activity: "PRICE_PUBLISHED", by: orders, wait: 10 * time.Second, status: "live"},
		},
	},
	{
		flow: "ACCESS_REQUEST", group: "Security", entity: "Grant", prefix: "GRT", figure: "valid_hours", typical: 72, weight: 3,
		steps: []step{
			{activity: "ACCESS_REQUESTED", by: accountant, status: "requested"},
			{activity: "ACCESS_APPROVED", by: manager, wait: time.Hour, status: "approved", adjusts: true,
				failures: 150, errors: []string{"SEGREGATION_OF_DUTIES"}, stalls: 80},
			{activity: "ROLE_GRANTED", by: directory, wait: 30 * time.Second, status: "active"},
		},
	},
}

// busyness is how many flows start in each hour of the day (UTC), relative to the others.
var busyness = [24]float64{2, 1, 1, 1, 1, 2, 4, 8, 13, 17, 19, 18, 14, 16, 19, 18, 15, 12, 10, 9, 8, 6, 4, 3}

var (
	regions  = []string{"eu-west", "eu-west", "eu-west", "us-east", "us-east", "ap-south"}
	channels = []string{"web", "web", "web", "mobile", "mobile", "edi", "phone"}
)
